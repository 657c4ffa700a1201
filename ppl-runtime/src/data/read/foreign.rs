//! Files that are not text.

/// The formats that a cargo feature reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Packing {
    Workbook,
    Parquet,
    Arrow,
    Gzip,
}

const PACKINGS: &[(&[u8], Packing)] = &[
    (b"PK\x03\x04", Packing::Workbook),
    (b"\xd0\xcf\x11\xe0", Packing::Workbook),
    (b"PAR1\x15", Packing::Parquet),
    (b"ARROW1\0\0", Packing::Arrow),
    (b"\xff\xff\xff\xff", Packing::Arrow),
    (b"\x1f\x8b", Packing::Gzip),
];

impl Packing {
    pub fn of(head: &[u8]) -> Option<Self> {
        PACKINGS.iter().find(|(start, _)| head.starts_with(start)).map(|(_, packing)| *packing)
    }

    /// What such a file is, and what to do about it in a build that cannot read it.
    pub fn lacking_feature(self) -> String {
        let (kind, feature, otherwise) = match self {
            Self::Workbook => ("an Excel workbook or a zip archive", "excel", "save the sheet as CSV"),
            Self::Parquet => ("a Parquet file", "parquet", "export it as CSV"),
            Self::Arrow => ("an Arrow file", "arrow", "export it as CSV"),
            Self::Gzip => ("compressed with gzip", "gzip", "unpack it; if R saved it, use `dump` or `write.csv` there"),
        };
        format!("it is {kind}; turn on the feature `{feature}` of ppl in Cargo.toml, or {otherwise}")
    }
}

const UNREAD: &[(&[u8], &str)] = &[
    (b"\xfd7zXZ\0", "compressed with xz; unpack it, or if R saved it, use `dump` or `write.csv` there"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"),
    (b"BZh91AY&", "compressed with bzip2; unpack it"),
    (b"FEA1\0\0\0\0", "in the first version of Feather; save it in the second, which is the default"),
    (b"RDX2\n", "an R workspace; use `dump` or `write.csv` in R"),
    (b"RDX3\n", "an R workspace; use `dump` or `write.csv` in R"),
    (b"X\n\0\0\0", "an object from `saveRDS`; use `dump` or `write.csv` in R"),
    (b"\xff\xfe\0\0", "in UTF-32; save it as UTF-8"),
    (b"\0\0\xfe\xff", "in UTF-32; save it as UTF-8"),
];

/// How many of a file's first bytes tell.
pub(super) const HEAD: u64 = 8;

/// What a file that begins so is, if no build reads it, and what to do about it.
pub(super) fn kind(head: &[u8]) -> Option<&'static str> {
    UNREAD.iter().find(|(start, _)| head.starts_with(start)).map(|(_, kind)| *kind)
}
