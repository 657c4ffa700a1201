//! Helpers for tests that run on every lane type.

use super::Real;
use crate::random::{Stream, std_normal, std_uniform};

/// Calls a function, which takes a zero first, for `f64` and each vector type that can run here.
macro_rules! on_every_type {
    ($function:ident $(, $argument:expr)*) => {{
        $function(0.0f64 $(, $argument)*);
        #[cfg(feature = "simd")]
        {
            use $crate::lanes::simd;
            $function(simd::Portable::ZERO $(, $argument)*);
            if let Some(zero) = simd::narrow() {
                $function(zero $(, $argument)*);
                $function(simd::narrow_rows(zero) $(, $argument)*);
            }
            if let Some(zero) = simd::wide() {
                $function(zero $(, $argument)*);
            }
        }
    }};
}
pub(crate) use on_every_type;

pub(crate) fn lanes<R: Real>(value: R) -> Vec<f64> {
    (0..R::WIDTH).map(|lane| value.lane(lane)).collect()
}

/// Equal bits, or both NaN.
pub(crate) fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

pub(crate) fn uniforms(seed: u64, count: usize) -> Vec<f64> {
    let key = Stream::new(seed, "test", "uniform").key(0, 0);
    (0..count as u64).map(|at| std_uniform(key, at)).collect()
}

pub(crate) fn normals(seed: u64, count: usize) -> Vec<f64> {
    let key = Stream::new(seed, "test", "normal").key(0, 0);
    (0..count as u64).map(|at| std_normal(key, at)).collect()
}

/// The message with which `work` panics, if it does.
pub(crate) fn panic_of<T>(work: impl FnOnce() -> T) -> Option<String> {
    let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).err()?;
    let literal = payload.downcast_ref::<&str>().copied();
    Some(literal.or(payload.downcast_ref::<String>().map(String::as_str))?.to_owned())
}
