//! Reads Parquet, through Arrow's arrays.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Compression;
use parquet::file::metadata::ColumnChunkMetaData;

use super::batches;
use super::package::Package;
use crate::base::error::{Result, invalid};
use crate::data::named::Data;

const BATCH_ROWS: usize = 1 << 16;

pub(crate) fn read(package: &Package<'_>, bytes: Vec<u8>) -> Result<Data> {
    let bytes = Bytes::from(bytes);
    let found = ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new()).map_err(|error| package.damaged(error))?;
    let groups = found.metadata().row_groups();
    let size = |chunk: &ColumnChunkMetaData| {
        chunk.uncompressed_size().unsigned_abs().max(chunk.num_values().unsigned_abs().saturating_mul(8))
    };
    package.allow(groups.iter().flat_map(|group| group.columns()).map(size).fold(0, u64::saturating_add))?;
    let mut codecs = groups.iter().flat_map(|group| group.columns()).map(ColumnChunkMetaData::compression);
    if codecs.any(|codec| matches!(codec, Compression::BROTLI(_) | Compression::LZO)) {
        let name = package.name;
        return Err(invalid(format!(
            "cannot read {name}: it is compressed with Brotli or LZO; save it with Snappy or zstd"
        )));
    }

    let fields: Vec<_> = found.schema().fields().iter().map(as_decoded).collect();
    let schema = Arc::new(Schema::new_with_metadata(fields, found.schema().metadata().clone()));
    let options = ArrowReaderOptions::new().with_schema(schema.clone());
    let metadata =
        ArrowReaderMetadata::try_new(found.metadata().clone(), options).map_err(|error| package.damaged(error))?;
    let (mut batches, mut cells) = (Vec::new(), 0u64);
    // A batch that spans two row groups would lose the order of their dictionaries.
    for (at, group) in groups.iter().enumerate() {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), metadata.clone());
        let reader = builder.with_row_groups(vec![at]).with_batch_size(BATCH_ROWS).build();
        let mut rows = 0;
        for batch in reader.map_err(|error| package.damaged(error))? {
            let batch = batch.map_err(|error| package.damaged(error))?;
            rows += batch.num_rows();
            cells += (batch.num_rows() * batch.num_columns()) as u64;
            package.allow(8 * cells)?;
            batches.push(batch);
        }
        if i64::try_from(rows) != Ok(group.num_rows()) {
            return Err(package.damaged(format!("a group of {} rows has {rows}", group.num_rows())));
        }
    }
    batches::into_data(package, found.schema(), &batches)
}

/// The type that a column is best decoded as.
fn as_decoded(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        // Views share a long string that many rows repeat, so nothing expands before it is measured.
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
        DataType::List(item) => DataType::List(as_decoded(item)),
        DataType::LargeList(item) => DataType::LargeList(as_decoded(item)),
        DataType::FixedSizeList(item, length) => DataType::FixedSizeList(as_decoded(item), *length),
        DataType::Struct(members) => DataType::Struct(members.iter().map(as_decoded).collect()),
        // Only a dictionary of strings comes back in the order in which it was written.
        DataType::Dictionary(_, values) if !values.is_string() => DataType::clone(values),
        _ => return field.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}
