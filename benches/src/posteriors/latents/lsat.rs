//! A Rasch model.

use ppl::prelude::*;

model! {
    /// Whether student `j`, of ability `theta`, answers question `k`, of difficulty `alpha`.
    pub model Lsat<const N: usize, const T: usize>(#[observed] right: [[i64; T]; N]) {
        alpha: [f64; T] ~ Normal(0.0, 100.0);
        theta: [f64; N] ~ Normal(0.0, 1.0);
        beta ~ HalfNormal(100.0);
        mean_alpha = mean(alpha);
        a = alpha - mean_alpha;
        for j in 0..N {
            for k in 0..T {
                right[j][k] ~ BernoulliLogit(beta * theta[j] - alpha[k]);
            }
        }
    }
}

/// Binds posteriordb's `lsat_data`, which holds patterns of answers and their cumulative counts.
pub fn bind(data: &Data) -> ppl::Result<Lsat<DYN, DYN>> {
    let (patterns, questions) = (data.to_f64("response")?, data.to_f64("T")?[0] as usize);
    let mut right = Vec::new();
    for (pattern, students_so_far) in patterns.chunks(questions).zip(data.to_f64("culm")?) {
        right.resize(students_so_far as usize, pattern);
    }
    Lsat::from_data(&data.clone().with("right", right))
}
