//! Prints the density and the forward sampler as CUDA C, against the runtime's `cuda/device`.
//!
//! A team of threads runs each kernel. For the density its threads are the lanes of the schedule. For
//! forward sampling it is the threads that share one draw. Members repeat the scalar work, split the
//! loops that they can, and leave other loops to the first of them. The runtime chooses the team's size.

mod expression;
mod instruction;
mod loops;
mod names;
mod touches;
mod uses;

use super::Compiled;
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Op};
use crate::schedule::{Instruction, Kernel, Rhs, walk};
use instruction::{Printer, Team};

/// The member `CUDA` of `impl Kernels`.
pub(super) fn constant(graph: &Graph, model: &Model, kernels: &Compiled) -> String {
    let density = source(graph, model, &kernels.density, Team::Lanes);
    let forward = source(graph, model, &kernels.forward, Team::Workers);
    format!("const CUDA: rt::CudaKernels = rt::CudaKernels {{ density: {density}, forward: {forward} }};\n")
}

fn source(graph: &Graph, model: &Model, kernel: &Kernel, team: Team) -> String {
    let mut called = None;
    walk(&kernel.body, &mut |instruction| {
        if let Instruction::Let(_, Rhs::Op(Op::External { function, .. }, _)) = instruction {
            called = called.or(Some(*function));
        }
    });
    if let Some(function) = called {
        return format!("rt::CudaSource::CallsRust({:?})", model.externals[function]);
    }
    // The runtime refuses such a density on a card, with its own reason.
    if kernel.arrays.iter().any(|array| matches!(array.external, Some(Buffer::Held(_)))) {
        return "rt::CudaSource::Absent".to_owned();
    }
    let (body, slots) = Printer::print(graph, model, kernel, team);
    // The runtime trusts C only from here. A crate that forbids `unsafe` is not held to that in a macro's output.
    format!("rt::CudaSource::Code(unsafe {{ rt::CudaCode::new({body:?}, {slots}) }})")
}
