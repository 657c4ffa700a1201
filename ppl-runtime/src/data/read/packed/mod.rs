//! The formats that are not text, each behind a cargo feature.

#[cfg(feature = "arrow")]
pub(super) mod arrow;
#[cfg(feature = "arrow")]
mod arrow_cells;
#[cfg(feature = "arrow")]
mod batches;
#[cfg(feature = "gzip")]
pub(super) mod gzip;
#[cfg(any(feature = "arrow", feature = "excel", feature = "gzip"))]
pub(super) mod package;
#[cfg(feature = "parquet")]
pub(super) mod parquet;
#[cfg(feature = "excel")]
mod sheet;
#[cfg(test)]
mod tests;
#[cfg(feature = "excel")]
pub(super) mod workbook;
