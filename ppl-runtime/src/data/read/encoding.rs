//! Turns a file's bytes into UTF-8.

use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER: usize = 1 << 16;
/// The detector passes quickly over ASCII, but is slow on what follows, so it sees only two blocks of that.
const BLOCK: u64 = 1 << 14;
/// The detector takes its prior from a web domain. This one favours Windows-1252.
const WESTERN: &[u8] = b"uk";

/// The one encoding of the whole content.
pub(super) fn detect(mut bytes: impl Read) -> io::Result<&'static Encoding> {
    let mut block = Vec::new();
    bytes.by_ref().take(BLOCK).read_to_end(&mut block)?;
    match (Encoding::for_bom(&block), &block[..]) {
        (Some((marked, _)), _) => return Ok(marked),
        // The detector is made for the web, where UTF-16 always has its mark.
        (None, [1..=0xff, 0, _, 0, ..]) => return Ok(UTF_16LE),
        (None, [0, 1..=0xff, 0, ..]) => return Ok(UTF_16BE),
        (None, _) => {}
    }
    let (mut detector, mut telling_blocks) = (EncodingDetector::new(Iso2022JpDetection::Deny), 0);
    loop {
        telling_blocks += usize::from(detector.feed(&block, block.is_empty()));
        if block.is_empty() || telling_blocks == 2 {
            return Ok(detector.guess(Some(WESTERN), Utf8Detection::Allow));
        }
        block.clear();
        bytes.by_ref().take(BLOCK).read_to_end(&mut block)?;
    }
}

/// The content as UTF-8, with no byte order mark, and with U+FFFD for bytes that are not of the encoding.
pub(super) fn decode<'a>(bytes: impl Read + 'a, encoding: &'static Encoding) -> io::Result<Box<dyn BufRead + 'a>> {
    let text = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build_with_buffer(bytes, vec![0; BUFFER])?;
    Ok(Box::new(BufReader::with_capacity(BUFFER, text)))
}
