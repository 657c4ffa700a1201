//! Reads delimited tables, Stan-style JSON, R's dumps, and the formats in `packed`.

mod dump;
mod encoding;
mod foreign;
mod json;
mod layout;
pub(crate) mod options;
mod packed;
mod reader;
mod records;
mod row_names;
mod sample;
mod source;
mod spaces;
mod table;
#[cfg(test)]
mod tests;
mod totals;
