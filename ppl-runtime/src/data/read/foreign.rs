//! Files that people take for text.

const SIGNATURES: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"),
    (b"\x1f\x8b", "compressed with gzip; unpack it, or if R saved it, use `dump` or `write.csv` there"),
    (b"\xfd7zXZ\0", "compressed with xz; unpack it, or if R saved it, use `dump` or `write.csv` there"),
    (b"RDX2\n", "an R workspace; use `dump` or `write.csv` in R"),
    (b"RDX3\n", "an R workspace; use `dump` or `write.csv` in R"),
    (b"X\n\0\0\0", "an object from `saveRDS`; use `dump` or `write.csv` in R"),
    (b"PAR1\x15", "a Parquet file; export it as CSV"),
    (b"\xff\xfe\0\0", "in UTF-32; save it as UTF-8"),
    (b"\0\0\xfe\xff", "in UTF-32; save it as UTF-8"),
];

/// How many of a file's first bytes tell.
pub(super) const HEAD: u64 = 8;

/// What a file that begins so is, and what to do about it.
pub(super) fn kind(head: &[u8]) -> Option<&'static str> {
    SIGNATURES.iter().find(|(start, _)| head.starts_with(start)).map(|(_, kind)| *kind)
}
