//! The examples of `docs/blocks.md`, word for word.

use ppl::prelude::*;

model! {
    use ppl::blocks::gp;

    pub model Curve<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        amplitude ~ HalfNormal(2.0);
        lengthscale ~ LogNormal(0.0, 0.5);
        sigma ~ HalfNormal(0.5);
        let process = gp::Marginal(0.0, gp::matern52(x, amplitude, lengthscale), sigma);
        y ~ process;
        f ~ gp::Smoothed(y, process);
    }
}

pub fn curve(x: &[f64], y: &[f64], grid: &[f64]) -> ppl::Result<Trace> {
    let fit = Curve::bind(&Data::new().with("x", x).with("y", y))?.sample().seed(1).run()?;
    Curve::bind(&Data::new().with("x", grid))?.predictions(&fit).seed(2).run()
}

model! {
    use ppl::blocks::gp;

    pub model Counts<const N: usize>(x: [f64; N], #[observed] count: [i64; N]) {
        level ~ Normal(1.0, 1.0);
        amplitude ~ HalfNormal(1.0);
        lengthscale ~ LogNormal(0.0, 0.3);
        f ~ gp::HsgpExpQuad(x, amplitude, lengthscale, 25, 2.0);
        // Exactly: f ~ gp::Latent(gp::exp_quad(x, amplitude, lengthscale));
        rate = exp(level + f);
        count ~ Poisson(rate);
    }
}

model! {
    use ppl::blocks::basis;

    pub model Additive<const N: usize, const K: usize>(
        age: [f64; N], dose: [f64; N], day: [f64; N], grade: [Idx<K>; N], #[observed] y: [f64; N],
    ) {
        slope ~ Normal(0.0, 0.1);
        bend ~ HalfNormal(1.0);
        of_age ~ basis::Smooth(age, slope, bend, 12);

        w: [f64; 6] ~ Normal(0.0, 2.0);
        of_dose = matvec(basis::bspline(dose, basis::quantile_knots(dose, 4), 3), w);

        waves: [f64; 4] ~ Normal(0.0, 1.0);
        of_day = matvec(basis::fourier(day, 365.25, 2), waves);

        rise ~ Normal(0.0, 2.0);
        of_grade ~ basis::Monotonic(grade, rise, 1.0);

        sigma ~ HalfNormal(1.0);
        y ~ Normal(of_age + of_dose + of_day + of_grade, sigma);
    }
}

model! {
    use ppl::blocks::series;

    pub model Visits<const T: usize>(#[observed] visits: [i64; T]) {
        sigma: [f64; 4] ~ HalfNormal([0.02, 0.005, 0.02, 0.1]);
        phi ~ Uniform(0.0, 0.8);
        trend: [f64; T] ~ series::LocalTrend(sigma[0], sigma[1], Normal(3.0, 1.0), Normal(0.0, 0.05));
        season: [f64; T] ~ series::Seasonal(4, sigma[2], 0.5);
        passing: [f64; T] ~ series::Ar(phi, sigma[3]);
        visits ~ PoissonLog(trend + season + passing);
    }
}

pub fn visits(visits: &[i64]) -> ppl::Result<Trace> {
    let fit = Visits::<DYN>::new(visits)?.sample().seed(1).run()?;
    Visits::bind(&Data::new().dim("T", visits.len() + 12))?.predictions(&fit).forecast("T").seed(2).run()
}

model! {
    use ppl::blocks::series;

    /// The state is a position and a velocity, and only the position is seen.
    pub model Track<const T: usize>(#[observed] y: [Option<f64>; T]) {
        push ~ HalfNormal(0.5);
        sigma ~ HalfNormal(2.0);
        let (step, pushes) = ([[1.0, 1.0], [0.0, 0.9]], diag([0.0, push * push]));
        let system = series::StateSpace(0.0, [1.0, 0.0], sigma, step, pushes, [0.0, 0.0], diag([100.0, 1.0]));
        y ~ system;
        state: [[f64; 2]; T] ~ series::Smoothed(y, system);
    }
}

model! {
    use ppl::blocks::spatial;

    pub model Disease<const J: usize, const E: usize>(
        from: [Idx<J>; E], to: [Idx<J>; E], expected: [f64; J], #[observed] cases: [i64; J],
    ) {
        level ~ Normal(0.0, 1.0);
        sigma ~ HalfNormal(1.0);
        rho ~ Beta(1.0, 1.0);
        u ~ spatial::Bym2(from, to, sigma, rho);
        risk = exp(level + u);
        cases ~ Poisson(expected * risk);
    }
}

model! {
    use ppl::blocks::priors;

    pub model Sparse<const N: usize, const K: usize, const J: usize>(
        x: [[f64; K]; N], time: [f64; N], group: [Idx<J>; N], #[observed] y: [f64; N],
    ) {
        sigma ~ HalfNormal(1.0);
        b: [f64; K] ~ priors::Horseshoe(0.02 * sigma, 2.0, 4.0);
        // Or: b: [f64; K] ~ priors::R2D2(sigma, 0.5, 2.0, 0.5);
        u: [[f64; 2]; J] ~ priors::Correlated(HalfNormal(1.0), 2.0);
        y ~ Normal(matvec(x, b) + column(u, 0)[group] + column(u, 1)[group] * time, sigma);
    }
}
