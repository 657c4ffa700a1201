//! Loops of every shape that the rewrites treat apart, with data of any size.

use ppl::prelude::*;

model! {
    /// Inner loops whose bounds are data, in a row of a table and in segments of a vector.
    pub model Ragged<const N: usize, const W: usize, const L: usize>(
        from: [i64; N], to: [i64; N], start: [i64; N], x: [[f64; W]; N], long: [f64; L],
    ) {
        b: [f64; W] ~ Normal(0.0, 1.0);
        u: [f64; L] ~ Normal(0.0, 1.0);
        a ~ Normal(0.0, 1.0);
        for i in 0..N {
            let first = sum(0..to[i], |j| exp(b[j] * x[i][j]));
            let middle = sum(from[i]..to[i], |j| b[j] * cos(x[i][j]) * (j - from[i]));
            let segment = sum(start[i]..start[i] + to[i], |j| u[j] * exp(a * long[j]) * ln(2.0 + long[j]));
            target += sin(first) + sin(middle) + sin(segment);
            for j in from[i]..to[i] {
                target += -softplus(a * x[i][j] + b[j]);
            }
        }
    }

    /// Many series, each with a recurrence of its own.
    pub model Panel<const N: usize, const W: usize>(from: [i64; N], to: [i64; N], x: [[f64; W]; N]) {
        a: [f64; N] ~ Normal(0.0, 1.0);
        kernel: [f64; W] ~ Normal(0.0, 1.0);
        for i in 0..N {
            let mut state = a[i];
            for t in from[i]..to[i] {
                target += sin(state * x[i][t]);
                state = 0.5 * state + kernel[t];
            }
            target += sin(state);
            for t in 0..W {
                own[i][t] = sin(a[i] + sum(0..t, |s| own[i][s] * x[i][t - s - 1]));
                shared[i][t] = sin(x[i][t] + sum(0..t, |s| shared[i][s] * kernel[t - s - 1]));
            }
            target += sum(from[i]..to[i], |t| own[i][t] * t);
        }
        for t in 0..W {
            target += sin(sum(0..N, |i| shared[i][t]));
        }
    }

    /// Whole tables, products with them, and what depends on the row only through a group.
    pub model Tables<const N: usize, const W: usize>(from: [i64; N], x: [[f64; W]; N], group: [Idx<W>; N]) {
        z: [[f64; W]; N] ~ Normal(0.0, 1.0);
        cube: [[[f64; 2]; W]; N] ~ Laplace(0.0, 1.0);
        w: [f64; W] ~ Normal(0.0, 1.0);
        for k in 0..W {
            share[k] ~ Dirichlet([2.0; W]);
        }
        let grown = exp(0.3 * z);
        let plain = matvec(x, w);
        let computed = matvec(grown, w);
        for i in 0..N {
            target += sin(plain[i]) + sin(computed[i]) * exp(w[group[i]]) + ln(share[group[i]][0]);
            target += sin(sum(0..W, |k| w[k] * cos(from[i] * k))) + sin(sum(0..=i, |earlier| z[earlier][0]));
            for k in 0..W {
                target += sin(grown[i][k] * x[i][k] + if i == k { 1.0 } else { 0.0 });
                target += sin(dot(z[i], share[k]));
            }
        }
    }
}

/// Irregular numbers between -1 and 1.
fn wave(length: usize, seed: usize) -> Vec<f64> {
    (0..length).map(|at| ((at * at % 9973 + 13 * seed) as f64 * 1.37 + at as f64).sin()).collect()
}

/// Some rows have no passes, and some have bounds in the wrong order.
pub fn data(rows: usize, width: usize) -> Data {
    let below =
        |end: usize, seed| Vec::from_iter(wave(rows, seed).iter().map(|x| (x.abs() * 997.0) as i64 % end as i64));
    let x = Vec::from_iter(wave(rows * width, 1).chunks(width).map(<[f64]>::to_vec));
    let bounds = Data::new().with("from", below(width, 2)).with("to", below(width + 1, 3)).with("start", below(20, 4));
    bounds.with("x", x).with("long", wave(20 + width, 5)).with("group", below(width, 6)).dim("W", width)
}
