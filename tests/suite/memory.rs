//! Evaluations allocate nothing, and large arrays stay off the stack.

#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ppl::prelude::*;

use crate::design::{Clusters, Garch, Hmm, Instrumental, Radon};
use crate::support::{assert_close, backends, wave};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller makes the promises that the system needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the system allocated this block, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn assert_no_allocation(model: &impl Model) -> ppl::Result<()> {
    let (positions, mut gradient) = ([1, 2, 3].map(|seed| wave(model.dim(), seed)), vec![0.0; model.dim()]);
    for backend in backends() {
        let mut density = model.density().backend(backend);
        let at_first = ALLOCATIONS.get();
        density.try_logp_grad(&positions[0], &mut gradient)?;
        let warm = ALLOCATIONS.get();
        assert!(warm > at_first, "the counter does not count");
        for position in &positions {
            assert!(density.logp_grad(position, &mut gradient).is_finite());
        }
        assert_eq!(ALLOCATIONS.get(), warm, "{density:?}");
    }
    Ok(())
}

#[test]
fn no_allocation_after_the_first_evaluation() -> ppl::Result<()> {
    let county: Vec<usize> = (0..37).map(|row| row * row % 7).collect();
    assert_no_allocation(&Radon::<DYN, 7>::new(county, wave(37, 1), wave(37, 2))?)?;
    assert_no_allocation(&Garch::<21>::new(0.5, wave(21, 1))?)?;
    assert_no_allocation(&Hmm::<DYN, 3>::new([1.0, 2.0, 4.0], wave(190, 1))?)?;
    assert_no_allocation(&Clusters::<DYN, 3>::new(wave(290, 1))?)?;
    assert_no_allocation(&Instrumental::<11>::new(wave(11, 1), wave(11, 2), [[0.5, -1.0]; 11])?)
}

#[test]
#[ignore = "slow"]
fn ten_million_rows_run_on_a_small_stack() -> ppl::Result<()> {
    const ROWS: usize = 10_000_000;
    const COUNTIES: usize = 50_000;
    let run = || {
        let (county, y) = (Vec::from_iter((0..ROWS).map(|row| row % COUNTIES)), wave(ROWS, 2));
        let squares: f64 = y.iter().map(|y| y * y).sum();
        let model = Radon::<ROWS, COUNTIES>::new(county, wave(ROWS, 1), y)?;
        assert_eq!(model.initial_point().run()?.alpha.len(), COUNTIES);
        // At the origin every mean is 0 and every scale is 1.
        let normals = (ROWS + COUNTIES + 4) as f64;
        let expected = -0.5 * (squares + normals * std::f64::consts::TAU.ln()) - 1.0 + 0.04f64.ln();
        for backend in backends() {
            assert_close(model.density().backend(backend).try_logp(&vec![0.0; model.dim()])?, expected, 1e-11, "logp");
        }
        Ok(())
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap()
}

/// Unoptimised, this model's kernels in vector lanes need more stack than the thread has.
#[test]
fn a_kernel_may_be_larger_than_its_threads_stack() -> ppl::Result<()> {
    let model = Hmm::<DYN, 3>::new([1.0, 2.0, 4.0], wave(190, 1))?;
    let position = wave(model.dim(), 1);
    for backend in backends() {
        let logp = || model.density().backend(backend).try_logp(&position);
        let small = std::thread::Builder::new().stack_size(64 << 10);
        let found = std::thread::scope(|scope| small.spawn_scoped(scope, logp).unwrap().join().unwrap())?;
        assert_eq!(found, logp()?);
    }
    Ok(())
}
