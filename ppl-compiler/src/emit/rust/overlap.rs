//! Finds additions to neighbouring elements, such as `t` and `t - 1`, in a loop in lanes.
//!
//! A vector load that partly overlaps a recent store must wait for it, so all but the first of
//! these go to arrays of their own.

use rustc_hash::FxHashMap;

use crate::ir::Write;
use crate::schedule::{Array, Instruction, Loop, Rhs, Value, walk};

/// Places further apart than this share no vector.
const NEAR: u64 = 16;

/// Each array and address whose additions should be kept apart.
pub(super) fn overlapping_additions(repeat: &Loop) -> Vec<(Array, Value)> {
    let mut offsets = FxHashMap::from_iter([(repeat.variable, 0)]);
    let (mut seen, mut found) = (Vec::<(Array, i64)>::new(), Vec::new());
    if repeat.rereads {
        return found;
    }
    let mut own = Vec::new();
    walk(&repeat.body, &mut |instruction| match *instruction {
        Instruction::Allocate { array, .. } => own.push(array),
        Instruction::Let(value, Rhs::Affine(ref terms, offset)) if terms[..] == [(repeat.variable, 1)] => {
            offsets.insert(value, offset);
        }
        Instruction::Write { mode: Write::Add, array, at: Some(at), .. } if !own.contains(&array) => {
            let Some(&offset) = offsets.get(&at).filter(|&&offset| !seen.contains(&(array, offset))) else { return };
            if seen.iter().any(|&(other, earlier)| other == array && earlier.abs_diff(offset) < NEAR) {
                found.push((array, at));
            }
            seen.push((array, offset));
        }
        _ => {}
    });
    found
}
