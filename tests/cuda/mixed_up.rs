//! Safe code can give one model the data of another. No backend may then read past an array.

use crate::{assert_all_close, cuda};
use ppl::prelude::*;

model! {
    model Square<const K: usize>(a: [[f64; K]; K]) {
        x: [f64; K] ~ Normal(0.0, 1.0);
        target += dot(x, solve(a, x));
    }

    /// The same, but its first dimension is not the matrix's.
    model Short<const L: usize, const K: usize>(a: [[f64; K]; K], _other: [f64; L]) {
        x: [f64; K] ~ Normal(0.0, 1.0);
        target += dot(x, solve(a, x));
    }
}

#[test]
fn a_matrix_that_is_too_short_is_never_read() -> ppl::Result<()> {
    let square = Square::<2>::new([[2.0, 0.0], [0.0, 4.0]])?;
    let logp = |model: &Square<2>, backend| model.density().backend(backend).try_logp(&[1.0, 2.0][..model.dim()]);
    let expected = -2.5 - std::f64::consts::TAU.ln() + 1.5;
    assert_all_close(&[logp(&square, Backend::Scalar)?, logp(&square, cuda())?], &[expected; 2], "logp");

    let mixed_up = Square::<2>::from_bound(Short::<2, 1>::new([[2.0]], [0.0; 2])?.bound().clone());
    for backend in [Backend::Scalar, Backend::default()] {
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| logp(&mixed_up, backend))).is_err());
    }
    assert_eq!(logp(&mixed_up, cuda())?, f64::NEG_INFINITY);
    Ok(())
}
