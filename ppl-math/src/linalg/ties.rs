//! Eigendecompositions of dual numbers, and how they treat tied eigenvalues.
//!
//! With `C = V' dA V`, value `j` moves by `C[j][j]`, and vector `j` by `C[i][j] / (value j - value i)` of vector `i`.
//! At a tie that is infinite, so the values are moved apart. How far is best depends on what reads them, which only
//! several passes over that can tell. So the caller of a kernel chooses, and learns what came of it.

use std::cell::Cell;

use super::plain;
use super::spectrum::{raise, size};
use crate::lanes::Dual;
use crate::random::{Stream, std_normal};

/// Eigenvalues whose gap is at most this share of the largest leave their vectors to rounding.
const TIED: f64 = 1e-14;

/// What `eigh` of dual numbers gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Treatment {
    /// True derivatives, with the values at least this share of the largest apart, and never equal.
    Apart(f64),
    /// The true values, with a standard normal slope for each element of each vector.
    Shaken,
    /// The true values, with slopes that turn the vectors of tied values among themselves, at about unit speed.
    Turned,
}

/// What the decompositions of one pass had in them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seen {
    /// The narrowest gap between true eigenvalues, as a share of the largest. It is infinite if there was none.
    pub least_gap: f64,
    /// For each direction, the greatest speed at which one vector turns towards another.
    pub speeds: [f64; Dual::TANGENTS],
}

const NOTHING_SEEN: Seen = Seen { least_gap: f64::INFINITY, speeds: [0.0; Dual::TANGENTS] };

thread_local! {
    static STATE: Cell<(Treatment, Seen)> = const { Cell::new((Treatment::Apart(0.0), NOTHING_SEEN)) };
}

/// Runs `pass`, whose decompositions on this thread get this treatment.
pub fn treating(treatment: Treatment, pass: impl FnOnce()) -> Seen {
    STATE.set((treatment, NOTHING_SEEN));
    pass();
    STATE.replace((Treatment::Apart(0.0), NOTHING_SEEN)).1
}

pub(super) fn eigh(n: usize, a: &[Dual], out: &mut [Dual]) {
    let (treatment, mut seen) = STATE.get();
    let mut table = vec![0.0; out.len()];
    plain::eigh([n; 3], [&Vec::from_iter(a.iter().map(|x| x.value)), &[]], &mut table, &mut []);
    let (values, vectors) = table.split_at_mut(2 * n);
    let values = &mut values[..n];
    let size = size(values);
    seen.least_gap = values.windows(2).fold(seen.least_gap, |least, pair| least.min((pair[1] - pair[0]) / size));
    if let Treatment::Apart(share) = treatment
        && values.iter().all(|value| value.is_finite())
    {
        raise(values, |value| (share * size).max(2.0 * f64::EPSILON * value.abs().max(f64::EPSILON * size)));
    }
    let entries = values.iter().chain(&*values).chain(&*vectors);
    out.iter_mut().zip(entries).for_each(|(out, &value)| *out = Dual::constant(value));

    let matrix = |entry: &dyn Fn(usize, usize) -> f64| Vec::from_iter((0..n * n).map(|at| entry(at / n, at % n)));
    let product = |a: &[f64], b: &[f64]| {
        let mut product = vec![0.0; n * n];
        plain::matmul([n; 3], [a, b], &mut product, &mut []);
        product
    };
    let transposed = matrix(&|i, j| vectors[j * n + i]);
    for direction in 0..Dual::TANGENTS {
        let noise = || {
            let key = Stream::new(0, "eigh", "").key(0, direction as u64);
            matrix(&|i, j| std_normal(key, (i * n + j) as u64))
        };
        let of_vectors = match treatment {
            Treatment::Apart(_) if a.iter().all(|x| x.tangents[direction] == 0.0) => continue,
            Treatment::Apart(_) => {
                let change = matrix(&|i, j| a[i * n + j].tangents[direction]);
                let turned = product(&transposed, &product(&change, vectors));
                (0..2 * n).for_each(|at| out[at].tangents[direction] = turned[at % n * (n + 1)]);
                // Exact symmetry keeps the vectors orthogonal, however small the gap.
                let mixing = matrix(&|i, j| match i == j {
                    true => 0.0,
                    false => turned[i * n + j].midpoint(turned[j * n + i]) / (values[j] - values[i]),
                });
                seen.speeds[direction] = mixing.iter().fold(seen.speeds[direction], |most, x| most.max(x.abs()));
                product(vectors, &mixing)
            }
            Treatment::Shaken => noise(),
            Treatment::Turned => {
                let (noise, is_tie) = (noise(), |i: usize, j: usize| (values[j] - values[i]).abs() <= TIED * size);
                product(vectors, &matrix(&|i, j| f64::from(is_tie(i, j)) * (noise[i * n + j] - noise[j * n + i])))
            }
        };
        out[2 * n..].iter_mut().zip(of_vectors).for_each(|(out, slope)| out.tangents[direction] = slope);
    }
    STATE.set((treatment, seen));
}
