//! Poisson and binomial draws: inversion for small means, and otherwise Hörmann's transformed
//! rejection with squeeze (PTRS and BTRS, 1993).
//!
//! They are written out here so that the CUDA backend can make the same draws.

use super::{MAX_TRIES, Sequence};
use std::f64::consts::TAU;

/// The smallest mean for which the rejection samplers' hats hold.
const REJECTION_FROM: f64 = 10.0;

pub(super) fn poisson(mut sequence: Sequence, [mu]: [f64; 1]) -> f64 {
    if !(0.0..f64::INFINITY).contains(&mu) {
        return f64::NAN;
    }
    if mu < REJECTION_FROM {
        return invert(&mut sequence, (-mu).exp(), |k| mu / k);
    }
    let b = 0.931 + 2.53 * mu.sqrt();
    let hat = Hat {
        a: -0.059 + 0.02483 * b,
        b,
        centre: mu + 0.43,
        height: 1.1239 + 1.1328 / (b - 3.4),
        squeeze: 0.9277 - 3.6224 / (b - 2.0),
    };
    hat.draw(&mut sequence, f64::INFINITY, |k| poisson_log_mass(k, mu, k - mu))
}

pub(super) fn binomial(mut sequence: Sequence, [n, p]: [f64; 2]) -> f64 {
    if !(n >= 0.0 && n.fract() == 0.0 && (0.0..=1.0).contains(&p)) {
        f64::NAN
    } else if p > 0.5 {
        n - rarer_outcomes(&mut sequence, n, 1.0 - p)
    } else {
        rarer_outcomes(&mut sequence, n, p)
    }
}

fn rarer_outcomes(sequence: &mut Sequence, n: f64, p: f64) -> f64 {
    let (mean, q) = (n * p, 1.0 - p);
    if mean < REJECTION_FROM {
        let odds = p / q;
        return invert(sequence, (n * (-p).ln_1p()).exp(), |k| odds * (n - k + 1.0) / k);
    }
    let sd = (mean * q).sqrt();
    let b = 1.15 + 2.53 * sd;
    let hat = Hat {
        a: -0.0873 + 0.0248 * b + 0.01 * p,
        b,
        centre: mean + 0.5,
        height: (2.83 + 5.1 / b) * sd,
        squeeze: 0.92 - 4.2 / b,
    };
    // A binomial mass is proportional to the Poisson masses of its successes and its failures.
    let log_mass = |k: f64| poisson_log_mass(k, mean, k - mean) + poisson_log_mass(n - k, n * q, mean - k);
    let mode = ((n + 1.0) * p).floor();
    hat.draw(sequence, n, |k| log_mass(k) - log_mass(mode))
}

/// Walks up from zero, where `ratio(k)` is the mass at `k` over that at `k - 1`.
fn invert(sequence: &mut Sequence, mass_at_zero: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..MAX_TRIES {
        let (mut rest, mut mass, mut k) = (sequence.uniform(), mass_at_zero, 0.0);
        // Rounding can leave a sliver that no mass covers; the masses then run out.
        while mass > 0.0 {
            if rest <= mass {
                return k;
            }
            rest -= mass;
            k += 1.0;
            mass *= ratio(k);
        }
    }
    f64::NAN
}

struct Hat {
    a: f64,
    b: f64,
    centre: f64,
    height: f64,
    squeeze: f64,
}

impl Hat {
    fn draw(&self, sequence: &mut Sequence, largest: f64, log_mass: impl Fn(f64) -> f64) -> f64 {
        for _ in 0..MAX_TRIES {
            let (u, v) = (sequence.uniform() - 0.5, sequence.uniform());
            let margin = 0.5 - u.abs();
            let k = ((2.0 * self.a / margin + self.b) * u + self.centre).floor();
            if k < 0.0 || k > largest {
                continue;
            }
            let squeezed = margin >= 0.07 && v <= self.squeeze;
            if squeezed || (v * self.height / (self.a / (margin * margin) + self.b)).ln() <= log_mass(k) {
                return k;
            }
        }
        f64::NAN
    }
}

/// Takes `excess = k - mu`, so that huge counts lose no digits to cancellation.
fn poisson_log_mass(k: f64, mu: f64, excess: f64) -> f64 {
    if k < 16.0 {
        return k * mu.ln() - mu - libm::lgamma(k + 1.0);
    }
    let square = k * k;
    let stirling = (1.0 / 12.0 - (1.0 / 360.0 - (1.0 / 1260.0 - 1.0 / (1680.0 * square)) / square) / square) / k;
    excess - k * (excess / mu).ln_1p() - 0.5 * (TAU.ln() + k.ln()) - stirling
}
