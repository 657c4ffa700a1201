//! Checkpoints as bytes. One `visit` method both saves and restores, so the two cannot disagree.

use super::digest::Digest;

/// Copies state out to bytes, or back in from them.
pub(crate) struct Archive<'a> {
    direction: Direction<'a>,
    damaged: bool,
}

enum Direction<'a> {
    Save(&'a mut Vec<u8>),
    Restore(&'a [u8]),
}

impl Archive<'_> {
    pub fn save(visit: impl FnOnce(&mut Archive<'_>)) -> Vec<u8> {
        let mut bytes = Vec::new();
        visit(&mut Archive { direction: Direction::Save(&mut bytes), damaged: false });
        let checksum = Digest::new().bytes(&bytes).finish();
        bytes.extend(checksum.to_le_bytes());
        bytes
    }

    /// Whether `bytes` was a whole checkpoint of the visited state.
    pub fn restore(bytes: &[u8], visit: impl FnOnce(&mut Archive<'_>)) -> bool {
        let Some((body, checksum)) = bytes.split_last_chunk() else {
            return false;
        };
        if Digest::new().bytes(body).finish() != u64::from_le_bytes(*checksum) {
            return false;
        }
        let mut archive = Archive { direction: Direction::Restore(body), damaged: false };
        visit(&mut archive);
        !archive.damaged && matches!(archive.direction, Direction::Restore([]))
    }

    /// Whether a checkpoint that is being restored ends here, as one from an earlier release may.
    pub fn has_ended(&self) -> bool {
        matches!(self.direction, Direction::Restore([]))
    }

    /// Saves `word`, or gives the restored one in its place.
    pub fn word(&mut self, word: u64) -> u64 {
        match &mut self.direction {
            Direction::Save(bytes) => bytes.extend(word.to_le_bytes()),
            Direction::Restore(bytes) => match bytes.split_first_chunk() {
                Some((first, rest)) => {
                    *bytes = rest;
                    return u64::from_le_bytes(*first);
                }
                None => self.damaged = true,
            },
        }
        word
    }

    pub fn real(&mut self, value: &mut f64) {
        *value = f64::from_bits(self.word(value.to_bits()));
    }

    pub fn reals(&mut self, values: &mut [f64]) {
        values.iter_mut().for_each(|value| self.real(value));
    }

    pub fn count(&mut self, value: &mut usize, at_most: usize) {
        match usize::try_from(self.word(*value as u64)) {
            Ok(count) if count <= at_most => *value = count,
            _ => self.damaged = true,
        }
    }

    pub fn flag(&mut self, value: &mut bool) {
        *value = self.word(u64::from(*value)) != 0;
    }
}
