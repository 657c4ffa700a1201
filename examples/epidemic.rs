//! An epidemic's differential equations, fitted to its first ten days and then run ahead.

mod recovery;

use ppl::prelude::*;

model! {
    pub model Epidemic<const N: usize>(day: [f64; N], #[observed] ill: [i64; N]) {
        beta ~ LogNormal(0.5, 0.5);
        gamma ~ LogNormal(-1.0, 0.5);
        #[solver(rtol = 1e-8, atol = 1e-10)]
        state = ode([0.99, 0.01], 0.0, day, |t, y| [-beta * y[0] * y[1], (beta * y[0] - gamma) * y[1]]);
        ill ~ Poisson(1000.0 * column(state, 1));
    }
}

fn main() -> ppl::Result<()> {
    let days = |range: std::ops::Range<u32>| Data::new().with("day", Vec::from_iter(range.map(f64::from)));
    // Simulated with `beta` = 1.5 and `gamma` = 0.4.
    let ill = vec![29, 74, 197, 316, 397, 350, 284, 205, 152, 127];
    let fit = Epidemic::bind(&days(1..11).with("ill", ill))?.sample().seed(1).run()?;

    recovery::check(&fit, &[("beta", 1.5), ("gamma", 0.4)], 0.05)?;

    let ahead = Epidemic::bind(&days(11..16))?.predictions(&fit).seed(2).summarise()?;
    println!("Expected to be ill on days 11 to 15: {:.0?}", ahead.mean("ill")?.to_f64());
    Ok(())
}
