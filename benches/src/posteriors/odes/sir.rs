//! An epidemic that spreads through water.

use ppl::prelude::*;

model! {
    /// New cases and the concentration of bacteria. The state is the susceptible, the infected, the recovered and the
    /// bacteria.
    #[allow(non_snake_case)]
    pub model Sir<const N: usize>(t: [f64; N], y0: [f64; 4], #[observed] stoi_hat: [i64; N], #[observed] B_hat: [f64; N]) {
        beta ~ HalfCauchy(2.5);
        gamma ~ HalfCauchy(1.0);
        xi ~ HalfCauchy(25.0);
        delta ~ HalfCauchy(1.0);
        #[solver(rtol = 1e-6, atol = 1e-6)]
        let state = ode(y0, 0.0, t, |_, y| {
            let infection = beta * y[0] * y[3] / (y[3] + 1e6);
            [-infection, infection - gamma * y[1], gamma * y[1], xi * y[1] - delta * y[3]]
        });
        stoi_hat ~ Poisson(-diff(concat([y0[0]], column(state, 0))));
        B_hat ~ LogNormal(ln(column(state, 3)), 0.15);
    }
}

/// Binds posteriordb's `sir`.
pub fn bind(data: &Data) -> ppl::Result<Sir> {
    Sir::bind(data)
}
