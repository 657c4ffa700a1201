//! Makes one loop of neighbours that have the same range, so that what one hands to the next stays in registers.
//!
//! The gradient has a loop for each array and each sum. Where those are short and their length is not a
//! constant, running them takes longer than their arithmetic.

mod effects;
mod pass;

use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::{Array, Instruction, Kernel, Loop, walk};
use effects::Effects;

/// A loop looks for a partner among this many before it, which bounds the time for a long model.
const NEIGHBOURS: usize = 6;

/// For each array that starts at zero, how many instructions write it.
type Writers = FxHashMap<Array, usize>;

struct Joiner<'a> {
    kernel: &'a mut Kernel,
    writers: Writers,
}

pub(super) fn join(kernel: &mut Kernel, body: &mut Vec<Instruction>) {
    let mut writers = Writers::default();
    walk(body, &mut |instruction| match *instruction {
        Instruction::Allocate { array, fill: Some(0.0), .. } => drop(writers.insert(array, 0)),
        Instruction::Write { array, .. } => writers.get_mut(&array).into_iter().for_each(|count| *count += 1),
        _ => {}
    });
    Joiner { kernel, writers }.block(body, &mut FxHashSet::default());
    let all = Effects::of(body);
    remove(body, &(&all.allocates - &all.reads));
}

impl Joiner<'_> {
    /// `fresh` holds the arrays that are allocated anew whenever the block runs.
    fn block(&mut self, body: &mut Vec<Instruction>, fresh: &mut FxHashSet<Array>) {
        for mut instruction in std::mem::take(body) {
            match &mut instruction {
                Instruction::Allocate { array, .. } => drop(fresh.insert(*array)),
                Instruction::Guard { body, .. } => self.block(body, fresh),
                Instruction::Loop(repeat) => {
                    self.block(&mut repeat.body, &mut FxHashSet::default());
                    if self.absorb(body, repeat, fresh) {
                        continue;
                    }
                }
                _ => {}
            }
            body.push(instruction);
        }
    }

    /// Makes `second` part of a loop that is already in `body`, if one suits.
    fn absorb(&mut self, body: &mut Vec<Instruction>, second: &Loop, fresh: &FxHashSet<Array>) -> bool {
        let loops = body.iter().enumerate().rev().filter_map(|(at, instruction)| match instruction {
            Instruction::Loop(first) => Some((at, first)),
            _ => None,
        });
        let is_alike = |first: &Loop| (first.start, first.end, first.order) == (second.start, second.end, second.order);
        let found = loops.take(NEIGHBOURS).filter(|(_, first)| is_alike(first)).find_map(|(at, first)| {
            let stays = staying_behind(&body[at..], second)?;
            Some((at, stays, pass::joined(self.kernel, [first, second], &self.writers, fresh)?))
        });
        let Some((at, stays, mut joined)) = found else { return false };
        // Inner loops have new neighbours now.
        self.block(&mut joined.body, &mut FxHashSet::default());
        let between = body.drain(at..).skip(1).zip(stays);
        let (behind, ahead): (Vec<_>, Vec<_>) = between.partition(|&(_, stays)| stays);
        body.extend(ahead.into_iter().map(|(instruction, _)| instruction));
        body.push(Instruction::Loop(joined));
        body.extend(behind.into_iter().map(|(instruction, _)| instruction));
        true
    }
}

/// Whether each instruction after the first must stay behind it. `None` if `second` must follow one that does.
fn staying_behind(instructions: &[Instruction], second: &Loop) -> Option<Vec<bool>> {
    let (first, mut behind) = (Effects::of(&instructions[..1]), Effects::default());
    let stays = instructions[1..].chunks(1).map(|instruction| {
        let own = Effects::of(instruction);
        let stays = own.must_follow(&first) || own.must_follow(&behind);
        if stays {
            behind.include(instruction);
        }
        stays
    });
    let stays = Vec::from_iter(stays);
    (!Effects::of(&second.body).must_follow(&behind)).then_some(stays)
}

/// Drops the arrays that nothing reads any more.
fn remove(body: &mut Vec<Instruction>, unread: &FxHashSet<Array>) {
    body.retain_mut(|instruction| match instruction {
        Instruction::Allocate { array, .. } | Instruction::Write { array, .. } => !unread.contains(array),
        _ => {
            instruction.body_mut().into_iter().for_each(|body| remove(body, unread));
            true
        }
    });
}
