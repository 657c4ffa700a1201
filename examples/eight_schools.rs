//! Fits the eight schools model and prints its summary.

use ppl::prelude::*;

model! {
    /// Coaching effects in eight schools (Rubin, 1981).
    pub model EightSchools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        theta: [f64; J] ~ Normal(mu, tau);
        y ~ Normal(theta, sigma);
    }
}

fn main() -> ppl::Result<()> {
    let sigma = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    let y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let fit = EightSchools::new(sigma, y)?.sample().seed(1).run()?;
    println!("{}", fit.summary());
    Ok(())
}
