//! Times leave-one-out cross-validation from the model.

use pico_args::Arguments;
use ppl::prelude::*;

use crate::Result;
use crate::measure::{figure, peak_memory, reset_peak_memory, table, timed};

model! {
    model Line<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        b: [f64; 2] ~ Normal(0.0, 5.0);
        sigma ~ HalfNormal(2.0);
        y ~ Normal(b[0] + b[1] * x, sigma);
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    table("rows | CPU s | peak MB | p_loo");
    for rows in crate::names(arguments, &["10000", "1000000"])? {
        let x = Vec::from_iter((0..rows.parse::<u32>()?).map(|row| f64::from(row).sin()));
        let simulator = Line::bind(&Data::new().with("x", x.clone()))?.prior_predictive().draws(1).seed(1);
        let model = Line::<DYN>::new(x, simulator.run()?.prior_predictive("y")?.to_f64())?;
        let fit = model.sample().seed(1).quiet(true).run()?;
        reset_peak_memory();
        let (loo, timing) = timed(|| model.loo(&fit).run());
        println!("| {rows} | {} | {} | {:.2} |", figure(timing.cpu), figure(peak_memory() / 1e6), loo?.p_loo);
    }
    Ok(())
}
