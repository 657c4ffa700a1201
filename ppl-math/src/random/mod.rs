//! Counter-based random numbers: each draw is a pure function of a key and a counter.
//!
//! A lane's draw depends on that lane's key and arguments alone. Every sampler ends in bounded
//! time, and gives NaN for invalid arguments.

mod bits;
mod discrete;
mod gamma;
mod normal;
#[cfg(test)]
mod tests;
mod von_mises;

pub(crate) use bits::mix;
pub use bits::{Stream, count, key};
pub use gamma::{ln_std_gamma, std_gamma};
pub use normal::{TAIL, ZIGGURAT, Ziggurat, std_normal};

use crate::lanes::Real;

/// Every rejection sampler here accepts at least half its tries, so none reaches this many.
const MAX_TRIES: u64 = 200;

/// Uniform on the open unit interval, in steps of `2^-52`.
#[inline(always)]
pub fn std_uniform<R: Real>(key: [R; 2], counter: u64) -> R {
    let bits = bits::random_bits(key, counter);
    bits::one_to_two(bits) - bits.splat(1.0 - f64::EPSILON / 2.0)
}

#[inline(always)]
pub fn std_exponential<R: Real>(key: [R; 2], counter: u64) -> R {
    -std_uniform(key, counter).ln()
}

#[inline(always)]
pub fn poisson_draw<R: Real>(key: [R; 2], counter: u64, mu: R) -> R {
    each_lane(key, counter, [mu], discrete::poisson)
}

#[inline(always)]
pub fn binomial_draw<R: Real>(key: [R; 2], counter: u64, n: R, p: R) -> R {
    each_lane(key, counter, [n, p], discrete::binomial)
}

/// An angle in `-PI..PI`, centred on zero.
#[inline(always)]
pub fn von_mises_draw<R: Real>(key: [R; 2], counter: u64, kappa: R) -> R {
    each_lane(key, counter, [kappa], von_mises::von_mises)
}

#[inline(never)]
fn each_lane<R: Real, const N: usize>(
    key: [R; 2],
    counter: u64,
    arguments: [R; N],
    sampler: fn(Sequence, [f64; N]) -> f64,
) -> R {
    key[0].build(|lane| {
        sampler(Sequence::new(key.map(|half| half.lane(lane)), counter), arguments.map(|argument| argument.lane(lane)))
    })
}

/// As many draws as one sampler needs, from one key and counter.
struct Sequence {
    key: [f64; 2],
    counter: u64,
}

impl Sequence {
    fn new(key: [f64; 2], counter: u64) -> Self {
        Self { key, counter: bits::branch(counter) }
    }

    fn advance(&mut self) -> u64 {
        self.counter = self.counter.wrapping_add(1);
        self.counter
    }

    fn bits(&mut self) -> f64 {
        bits::random_bits(self.key, self.advance())
    }

    fn uniform(&mut self) -> f64 {
        std_uniform(self.key, self.advance())
    }
}
