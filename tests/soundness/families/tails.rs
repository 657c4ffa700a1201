//! The slopes of log CDFs, which `Truncated` and `Censored` need and the oracle does not hold.

use ppl::prelude::*;

use crate::support::agrees_everywhere;

model! {
    /// Unequal weights, so that a mistake in one tail cannot cancel one in the other.
    fn tails(base: Distribution, x: f64) -> f64 { base.logcdf(x) + 0.3 * base.logccdf(x) }

    model Tails<const N: usize>(at: [f64; N]) {
        a ~ LogNormal(0.0, 1.0);
        b ~ LogNormal(0.0, 1.0);
        c ~ Normal(0.0, 1.0);
        p ~ Beta(2.0, 2.0);
        for n in 0..N {
            let x = at[n] * (1.0 + 0.1 * c);
            target += tails(ExGaussian(c, a, b / at[n]), x) + tails(AsymmetricLaplace(a, c, b), x - 1.0);
            target += tails(SkewStudentT(a, b, c, 1.0), x) + tails(Rice(a, b), x);
            target += tails(GeneralizedExtremeValue(c, a, 0.01 * c), x) + tails(GeneralizedPareto(0.0, a, p), x);
            target += tails(LogLogistic(a, b), x) + tails(Gompertz(a, 3.0 * b), x);
            target += tails(Kumaraswamy(a, b), x / 9.0) + tails(Triangular(-a, 9.0 + b, 2.0 * p), x);
            target += tails(Wiener(a, 0.01 * b, p, c), x) + tails(DiscreteWeibull(p, a), at[n]);
            target += tails(Hurdle(p, Poisson(b)), at[n]) + tails(OrderedProbit(c, [-a, b]), n % 2);
        }
    }
}

#[test]
fn slopes_match_differences() -> ppl::Result<()> {
    agrees_everywhere(&Tails::new([0.05, 0.3, 1.2, 6.0])?)
}
