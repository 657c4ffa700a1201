//! A generalised partial credit model, whose items differ in their number of scores.

use ppl::prelude::*;

model! {
    /// The score, below `C`, of person `jj[n]` on item `ii[n]`. Abilities are regressed on `w`.
    /// The items share out the `S` step difficulties in order, `steps[i]` to each.
    pub model PartialCredit<
        const I: usize, const J: usize, const N: usize, const K: usize, const S: usize, const C: usize,
    >(
        ii: [Idx<I>; N],
        jj: [Idx<J>; N],
        w: [[f64; K]; J],
        steps: [i64; I],
        #[observed] y: [Idx<C>; N],
    ) {
        let columns = transpose(w);
        let z = array(0..J, |j| array(0..K, |k| {
            if k == 0 { 1.0 } else { (w[j][k] - mean(columns[k])) / (2.0 * sd(columns[k])) }
        }));
        alpha: [f64; I] ~ LogNormal(1.0, 1.0);
        lambda_adj: [f64; K] ~ StudentT(3.0, 0.0, 1.0);
        theta ~ Normal(matvec(z, lambda_adj), 1.0);
        // The difficulties sum to zero, and the last has the same prior as the rest.
        beta_free: [f64; S - 1] ~ Normal(0.0, 3.0);
        let beta = array(0..S, |s| if s < S - 1 { beta_free[s as i64] } else { -sum(beta_free) });
        target += Normal(0.0, 3.0).logp(beta[S - 1]);
        let offset = array(0..I, |i| sum(0..i, |earlier| steps[earlier]));
        for n in 0..N {
            let i = ii[n];
            y[n] ~ CategoricalLogit(array(0..C, |k| {
                if k <= steps[i] {
                    sum(0..k, |s| alpha[i] * theta[jj[n]] - beta[offset[i] + s])
                } else {
                    f64::NEG_INFINITY
                }
            }));
        }
    }
}

/// Binds posteriordb's `timssAusTwn_irt`. An item has as many steps as its highest score.
pub fn bind(data: &Data) -> ppl::Result<PartialCredit<DYN, DYN, DYN, DYN, DYN, DYN>> {
    let mut steps = vec![0; data.to_f64("I")?[0] as usize];
    for (item, score) in data.to_f64("ii")?.into_iter().zip(data.to_f64("y")?) {
        let highest = &mut steps[item as usize - 1];
        *highest = (score as usize).max(*highest);
    }
    let (total, most) = (steps.iter().sum(), steps.iter().copied().max().unwrap_or(0));
    let data = data.clone().one_based("ii").one_based("jj").with("steps", steps);
    PartialCredit::from_data(&data.dim("S", total).dim("C", most + 1))
}
