//! Reads Arrow's file format, which is Feather's second version too, and its stream format.

use std::io::Cursor;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};

use super::batches;
use super::package::Package;
use crate::base::error::Result;
use crate::data::named::Data;

pub(crate) fn read(package: &Package<'_>, bytes: Vec<u8>) -> Result<Data> {
    let bytes = &bytes[..];
    let is_file = bytes.starts_with(b"ARROW1");
    let size = if is_file { size_of_file(bytes) } else { size_of_stream(bytes) };
    package.allow(size.ok_or_else(|| package.damaged("its messages do not lead to its end"))?)?;
    let reader: Box<dyn RecordBatchReader> = match is_file {
        true => Box::new(FileReader::try_new(Cursor::new(bytes), None).map_err(|error| package.damaged(error))?),
        false => Box::new(StreamReader::try_new(bytes, None).map_err(|error| package.damaged(error))?),
    };
    let schema = reader.schema();
    let batches = reader.collect::<Result<Vec<_>, _>>().map_err(|error| package.damaged(error))?;
    batches::into_data(package, &schema, &batches)
}

/// The readers unpack whatever a message declares, so those sizes are added up first.
fn size_of_file(bytes: &[u8]) -> Option<u64> {
    let (rest, end) = bytes.split_last_chunk()?;
    let footer = rest.get(rest.len().checked_sub(read_footer_length(*end).ok()?)?..)?;
    let footer = arrow_ipc::root_as_footer(footer).ok()?;
    let blocks = footer.dictionaries().into_iter().flatten().chain(footer.recordBatches()?);
    blocks.into_iter().try_fold(0u64, |total, block| {
        let (header, body) = (usize::try_from(block.metaDataLength()).ok()?, usize::try_from(block.bodyLength()).ok()?);
        let block = bytes.get(usize::try_from(block.offset()).ok()?..)?.get(..header.checked_add(body)?)?;
        let message = arrow_ipc::root_as_message(next_header(block)?.0).ok()?;
        Some(total.saturating_add(size_of_message(&message, &block[header..])?.max(body as u64)))
    })
}

/// A stream that was cut between two messages lacks only the empty one at its end.
fn size_of_stream(mut bytes: &[u8]) -> Option<u64> {
    let mut total = 0u64;
    loop {
        let (header, rest) = next_header(bytes)?;
        if header.is_empty() {
            return rest.is_empty().then_some(total);
        }
        let message = arrow_ipc::root_as_message(header).ok()?;
        let body;
        (body, bytes) = rest.split_at_checked(usize::try_from(message.bodyLength()).ok()?)?;
        total = total.saturating_add(size_of_message(&message, body)?);
    }
}

/// A message's header, and all that follows it.
fn next_header(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.strip_prefix(&[0xff; 4]).unwrap_or(bytes).split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

/// The bytes that its buffers unpack to, or those of its cells as numbers if they are more.
fn size_of_message(message: &arrow_ipc::Message<'_>, body: &[u8]) -> Option<u64> {
    let dictionary = || message.header_as_dictionary_batch()?.data();
    let Some(batch) = message.header_as_record_batch().or_else(dictionary) else { return Some(0) };
    let cells = batch.nodes()?.iter().map(|node| node.length().unsigned_abs()).fold(0, u64::saturating_add);
    let mut unpacked = 0u64;
    for buffer in batch.buffers()?.iter().filter(|buffer| batch.compression().is_some() && buffer.length() > 0) {
        // A compressed buffer begins with its full length, or -1 if compressing it did not pay.
        let declared = i64::from_le_bytes(*body.get(usize::try_from(buffer.offset()).ok()?..)?.first_chunk()?);
        unpacked = unpacked.saturating_add(declared.max(0).unsigned_abs());
    }
    Some(unpacked.max(cells.saturating_mul(8)))
}
