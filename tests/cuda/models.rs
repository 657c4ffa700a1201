//! Models that between them take every path of the CUDA printer.

use crate::wave;
use ppl::prelude::*;

fn cube(x: f64) -> (f64, [f64; 1]) {
    (x * x * x, [3.0 * x * x])
}

model! {
    /// Long sums, with additions to scattered and to common elements of the gradient.
    pub model Regression<const N: usize, const K: usize, const J: usize>(
        x: [[f64; K]; N], group: [Idx<J>; N], #[observed] y: [i64; N],
    ) {
        beta: [f64; K] ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        z: [f64; J] ~ StudentT(4.0, 0.0, 1.0);
        effect = tau * z;
        y ~ BernoulliLogit(matvec(x, beta) + effect[group]);
    }

    /// Recurrences through a variable and through a local, and gaps.
    pub model Series<const T: usize>(#[observed] y: [Option<f64>; T]) {
        drift ~ HalfNormal(0.5);
        memory ~ Beta(2.0, 2.0);
        level: [f64; T];
        level[0] ~ Normal(0.0, 1.0);
        for t in 1..T {
            level[t] ~ Normal(level[t - 1], drift);
        }
        let mut variance = 1.0;
        for t in 0..T {
            y[t] ~ Normal(level[t], variance.sqrt());
            variance = 0.1 + memory * variance + 0.1 * (y[t] - level[t]).powi(2);
        }
        last_variance = variance;
    }

    /// Factorisations, by a team and in each pass of a loop.
    pub model Process<const N: usize, const K: usize>(x: [f64; N], #[observed] y: [[f64; K]; N]) {
        rho ~ Gamma(3.0, 2.0);
        corr: [[f64; K]; K] ~ LkjCholesky(2.0);
        let covariance = array(0..N, |i| array(0..N, |j| exp(-abs(x[i] - x[j]) / rho))) + 0.1 * eye(N);
        f ~ MvNormal([0.0; N], covariance);
        for n in 0..N {
            y[n] ~ MvNormal([f[n]; K], matmul(corr, transpose(corr)) + exp(f[n]) * eye(K));
        }
    }

    /// Decompositions and exponentials, by a team and in each pass of a loop, and the built-ins that arrange arrays.
    pub model Spectral<const N: usize, const K: usize>(x: [f64; N]) {
        root: [[f64; K]; K] ~ Normal(0.0, 1.0);
        let (values, vectors) = eigh(root + transpose(root));
        flow = matvec(matmul(matrix_exp(root), vectors), values);
        for n in 0..N {
            let rates = [[-1.0, x[n]], [x[n], root[0][0]]];
            local[n] = matrix_exp(3.0 * rates)[0][1] + eigh(rates).0[0];
        }
        let steps = concat(diff(flow), reverse(cumprod(column(root, 1))));
        z ~ Normal(0.01 * norm(kron(steps, local)) + trace(inverse(root + 9.0 * eye(K))), 1.0 + prod(values).powi(2));
    }

    /// Branches that differ between lanes, rejection sampling, and loops of different lengths.
    pub model Clusters<const N: usize, const K: usize>(#[observed] y: [f64; N]) {
        weight ~ Dirichlet([2.0; K]);
        #[ordered]
        mu: [f64; K] ~ Normal(0.0, 2.0);
        shape ~ Truncated(Gamma(2.0, 1.0), 0.5..4.0);
        y ~ Mixture(weight, |k| StudentT(shape, mu[k], 1.0));
        for n in 0..N {
            partial[n] = log_sum_exp(array(0..n + 1, |i| if y[i] > mu[0] { lgamma(shape + y[i] - mu[0]) } else { 0.0 }));
        }
        extra ~ Normal(0.1 * max(partial), 1.0);
    }

    /// Discrete draws, one of which indexes, and draws that fail.
    pub model Fragile<const N: usize>(centres: [f64; N]) {
        scale ~ Normal(1.0, 1.0);
        choice ~ CategoricalLogit(centres);
        x: [f64; N] ~ Normal(centres[choice], scale);
        count ~ Poisson(exp(x));
    }

    pub model Stated<const N: usize>(x: [f64; N]) {
        a ~ Normal(0.0, 1.0);
        b ~ Normal(0.0, a);
        target += -sum(0..N, |i| (x[i] - b).powi(4));
    }
}

model! {
    extern fn cube(x: f64) -> f64 = cube;

    pub model CallsRust() {
        a ~ Normal(0.0, 1.0);
        b ~ Normal(cube(a), 1.0);
    }
}

pub fn regression(rows: usize, columns: usize, groups: usize) -> Regression {
    let x: Vec<Vec<f64>> = wave(rows * columns, 1).chunks(columns).map(<[f64]>::to_vec).collect();
    let group: Vec<i64> = (0..rows).map(|row| (row * row / 3 % groups) as i64).collect();
    let y: Vec<i64> = wave(rows, 2).iter().map(|&x| i64::from(x > 0.2)).collect();
    Regression::from_data(&Data::new().with("x", x).with("group", group).with("y", y).dim("J", groups)).unwrap()
}

pub fn series(steps: usize) -> Series {
    let y = wave(steps, 3).into_iter().enumerate().map(|(at, y)| (at % 7 != 3).then_some(y));
    Series::new(y.collect::<Vec<_>>()).unwrap()
}

pub fn process(rows: usize) -> Process<DYN, 3> {
    Process::new(wave(rows, 4), wave(3 * rows, 5).as_chunks::<3>().0.to_vec()).unwrap()
}

pub fn spectral(rows: usize) -> Spectral<DYN, 5> {
    Spectral::new(wave(rows, 8)).unwrap()
}

pub fn clusters(rows: usize) -> Clusters<DYN, 3> {
    Clusters::new(wave(rows, 6)).unwrap()
}
