//! How the time of the building blocks grows with their size.

use ppl::prelude::*;
use ppl_benchmarks::timing::{gradient_times, timed};

use crate::Result;
use crate::measure::{figure, table};
use crate::simulate::Simulator;

model! {
    use ppl::blocks::{gp, series, spatial};

    model Approximate<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        amplitude ~ HalfNormal(1.0);
        lengthscale ~ LogNormal(0.0, 0.5);
        f ~ gp::HsgpMatern32(x, amplitude, lengthscale, 40, 1.5);
        y ~ StudentT(5.0, f, 1.0);
    }

    model Trend<const T: usize>(#[observed] y: [f64; T]) {
        sigma: [f64; 3] ~ HalfNormal(1.0);
        let (step, push) = ([[1.0, 1.0], [0.0, 1.0]], diag([sigma[1].powi(2), sigma[2].powi(2)]));
        let system = series::StateSpace(0.0, [1.0, 0.0], sigma[0], step, push, [0.0; 2], eye(2));
        y ~ system;
        state: [[f64; 2]; T] ~ series::Smoothed(y, system);
    }

    model Intrinsic<const J: usize, const E: usize>(from: [Idx<J>; E], to: [Idx<J>; E], #[observed] y: [f64; J]) {
        sigma ~ HalfNormal(1.0);
        rho ~ Beta(1.0, 1.0);
        u ~ spatial::Bym2(from, to, sigma, rho);
        y ~ Normal(u, 1.0);
    }

    model Proper<const J: usize, const E: usize>(from: [Idx<J>; E], to: [Idx<J>; E], #[observed] y: [f64; J]) {
        sigma ~ HalfNormal(1.0);
        alpha ~ Beta(1.0, 1.0);
        u ~ spatial::Car(from, to, sigma, alpha);
        y ~ Normal(u, 1.0);
    }
}

const USUAL: usize = 2000;

pub fn run() -> Result<()> {
    table(
        "Block, of size 2,000 | µs per gradient | at ten times the size | ratio | ms per draw | ratio | ms to bind | ratio",
    );
    row::<Approximate>("`HsgpMatern32`, 40 functions")?;
    row::<Trend>("`StateSpace` and `Smoothed`, 2 states")?;
    row::<Intrinsic>("`Bym2`")?;
    row::<Proper>("`Car`")
}

/// Points, a series, and a lattice that is about square.
fn data(size: usize) -> Data {
    let (mut simulator, width) = (Simulator::new(), size.isqrt());
    let across = (1..size).filter(|area| area % width != 0).map(|area| (area - 1, area));
    let (from, to): (Vec<_>, Vec<_>) = across.chain((width..size).map(|area| (area - width, area))).unzip();
    Data::new().with("x", simulator.normals(size)).with("y", simulator.normals(size)).with("from", from).with("to", to)
}

fn row<M: Model + ppl::Dynamic>(name: &str) -> Result<()> {
    const DRAWS: usize = 200;
    let (mut densities, mut binding, mut drawing) = (Vec::new(), Vec::new(), Vec::new());
    for data in [USUAL, 10 * USUAL].map(data) {
        let (model, time) = timed(|| M::bind(&data));
        let model = model?;
        binding.push(time.cpu);
        // Trees of a fixed depth make the same work at either size, which includes recording each draw.
        let sampler = ppl::Nuts::new().max_depth(3).initial_step_size(1e-4);
        let request = model.sample().sampler(sampler.into()).chains(1).tune(0).draws(DRAWS).seed(1).quiet(true);
        let (fit, time) = timed(|| request.run());
        fit?;
        drawing.push(time.cpu / DRAWS as f64);
        densities.push(model.density());
    }
    let gradients = gradient_times(&mut densities)?;
    let growth = |times: &[f64]| format!("{} | {:.1}", figure(1e3 * times[0]), times[1] / times[0]);
    let [usual, larger] = [0, 1].map(|at| figure(1e6 * gradients[at]));
    println!(
        "| {name} | {usual} | {larger} | {:.1} | {} | {} |",
        gradients[1] / gradients[0],
        growth(&drawing),
        growth(&binding)
    );
    Ok(())
}
