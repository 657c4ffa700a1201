//! Unpacks gzip, of any number of members.

use std::io::Read;

use flate2::bufread::MultiGzDecoder;

use super::package::Package;
use crate::base::error::{Result, invalid};
use crate::data::read::foreign::Packing;

/// How much of the content shows the rate at which a file expands.
const SAMPLE: usize = 64 << 20;

/// The content, and the limit that holds for it too if it is packed in another format.
pub(crate) fn unpack(package: &Package<'_>, bytes: Vec<u8>) -> Result<(Vec<u8>, u64)> {
    let mut unpacked = Vec::with_capacity(measure(package, &bytes)?);
    MultiGzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).map_err(|error| package.damaged(error))?;
    if Packing::of(&unpacked) == Some(Packing::Gzip) {
        return Err(invalid(format!("cannot read {}: it is compressed twice; unpack it once", package.name)));
    }
    Ok((unpacked, package.limit))
}

/// The content's size, which the format does not record. No memory is spent on a file that is then refused.
fn measure(package: &Package<'_>, bytes: &[u8]) -> Result<usize> {
    let (mut decoder, mut buffer, mut size) = (MultiGzDecoder::new(bytes), vec![0; 1 << 20], 0);
    loop {
        match decoder.read(&mut buffer).map_err(|error| package.damaged(error))? {
            0 => return Ok(size),
            count => size += count,
        }
        package.allow(size as u64)?;
        // Reaching the limit takes seconds, so a file that is heading for twice as much is stopped early.
        let share = 1.0 - decoder.get_ref().len() as f64 / bytes.len() as f64;
        if size >= SAMPLE {
            package.allow((size as f64 / share / 2.0) as u64)?;
        }
    }
}
