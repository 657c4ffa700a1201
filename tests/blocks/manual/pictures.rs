//! Fits each example to simulated data and draws it: `cargo test --release --test blocks pictures -- --ignored`.

use std::f64::consts::TAU;

use ppl::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Poisson, StandardNormal};

use super::examples::*;
use super::svg::{Panel, quantiles, save};
use crate::support::draws;

struct Simulator(Xoshiro256PlusPlus);

impl Simulator {
    fn new() -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(1))
    }

    fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    fn poisson(&mut self, rate: f64) -> f64 {
        self.0.sample(Poisson::new(rate).unwrap())
    }

    fn uniforms(&mut self, count: usize, low: f64, high: f64) -> Vec<f64> {
        (0..count).map(|_| self.0.random_range(low..high)).collect()
    }
}

fn grid(count: usize, first: f64, last: f64) -> Vec<f64> {
    (0..count).map(|at| first + (last - first) * at as f64 / (count - 1) as f64).collect()
}

fn predicted(trace: &Trace, name: &str) -> Vec<[f64; 3]> {
    quantiles(&draws(trace.predictions(name)))
}

#[test]
#[ignore = "rewrites the manual's pictures"]
fn gp() -> ppl::Result<()> {
    let (mut simulator, truth) = (Simulator::new(), |x: f64| x.sin() + 0.5 * (2.3 * x).cos());
    let (x, new) = ([simulator.uniforms(12, 0.0, 3.0), simulator.uniforms(10, 5.0, 8.0)].concat(), grid(40, 0.0, 10.0));
    let y = Vec::from_iter(x.iter().map(|&x| truth(x) + 0.2 * simulator.normal()));
    let exact = Panel::new("Marginal: f at new inputs", [0.0, 10.0], [-3.0, 3.0]);
    let exact = exact.band(&new, &predicted(&curve(&x, &y, &new)?, "f")).truth(&new, truth).points(&x, &y);

    let (x, rate) = (simulator.uniforms(120, 0.0, 9.0), |x: f64| (1.5 + 0.7 * truth(x)).exp());
    let count = Vec::from_iter(x.iter().map(|&x| simulator.poisson(rate(x))));
    let fit = Counts::<DYN>::new(&x, &count)?.sample().seed(1).run()?;
    let ahead = Counts::bind(&Data::new().with("x", &new))?.predictions(&fit).seed(2).run()?;
    let approximate = Panel::new("HsgpExpQuad: the rate of counts", [0.0, 10.0], [0.0, 25.0]);
    save("gp", &[exact, approximate.band(&new, &predicted(&ahead, "rate")).truth(&new, rate).points(&x, &count)]);
    Ok(())
}

#[test]
#[ignore = "rewrites the manual's pictures"]
fn basis() -> ppl::Result<()> {
    let mut simulator = Simulator::new();
    let [age, dose, day, grade] =
        [(20.0, 80.0), (-0.2, 4.2), (0.0, 365.0), (0.0, 5.0)].map(|(low, high)| simulator.uniforms(200, low, high));
    let (grade, steps) = (Vec::from_iter(grade.iter().map(|grade| grade.floor())), [0.0, 0.1, 1.0, 1.2, 2.0]);
    let bump = |age: f64| 2.0 * (-((age - 45.0) / 10.0).powi(2)).exp();
    let centre = age.iter().map(|&age| bump(age)).sum::<f64>() / 200.0;
    let (of_age, of_dose) = (|age| bump(age) - centre, |dose: f64| 2.0 * (dose - 1.5).tanh());
    let of_day = |day: f64| (TAU * day / 365.25).sin() + 0.5 * (2.0 * TAU * day / 365.25).cos();
    let mean = |n: usize| of_age(age[n]) + of_dose(dose[n]) + of_day(day[n]) + steps[grade[n] as usize];
    let y = Vec::from_iter((0..200).map(|n| mean(n) + 0.5 * simulator.normal()));
    let fit = Additive::<DYN, 5>::new(&age, &dose, &day, &grade, y)?.sample().seed(1).run()?;

    let (age, dose, day) = (grid(40, 20.0, 80.0), grid(40, 0.0, 4.0), grid(40, 0.0, 365.0));
    let new = Data::new().with("age", &age).with("dose", &dose).with("day", &day).dim("K", 5);
    let ahead =
        Additive::bind(&new.with("grade", Vec::from_iter((0..40).map(|n| n % 5))))?.predictions(&fit).seed(2).run()?;
    let grades = grid(5, 0.0, 4.0);
    save(
        "basis",
        &[
            Panel::new("Smooth", [20.0, 80.0], [-2.0, 2.0])
                .band(&age, &predicted(&ahead, "of_age"))
                .truth(&age, of_age),
            Panel::new("bspline", [0.0, 4.0], [-3.0, 3.0])
                .band(&dose, &predicted(&ahead, "of_dose"))
                .truth(&dose, of_dose),
            Panel::new("fourier", [0.0, 365.0], [-2.0, 2.0])
                .band(&day, &predicted(&ahead, "of_day"))
                .truth(&day, of_day),
            Panel::new("Monotonic", [-1.0, 5.0], [-1.0, 3.0])
                .intervals(&grades, &predicted(&ahead, "of_grade"))
                .points(&grades, &steps),
        ],
    );
    Ok(())
}

#[test]
#[ignore = "rewrites the manual's pictures"]
fn series() -> ppl::Result<()> {
    let (mut simulator, times) = (Simulator::new(), grid(52, 0.0, 51.0));
    let (trend, season) =
        (|t: f64| 3.0 + 0.02 * t + 0.15 * (t / 7.0).sin(), |t: f64| [0.3, 0.1, -0.35, -0.05][t as usize % 4]);
    let counts = Vec::from_iter(times[..40].iter().map(|&t| simulator.poisson((trend(t) + season(t)).exp())));
    let ahead = visits(&Vec::from_iter(counts.iter().map(|&count| count as i64)))?;
    let panel = |title, range, name| Panel::new(title, [0.0, 52.0], range).band(&times, &predicted(&ahead, name));
    save(
        "series",
        &[
            panel("Visits, and their forecast", [0.0, 120.0], "visits").points(&times, &counts),
            panel("LocalTrend", [2.5, 4.5], "trend").truth(&times, trend),
            panel("Seasonal", [-0.6, 0.6], "season").truth(&times, season),
            panel("Ar, of which the data has none", [-0.6, 0.6], "passing"),
        ],
    );
    Ok(())
}

#[test]
#[ignore = "rewrites the manual's pictures"]
fn state_space() -> ppl::Result<()> {
    let (mut simulator, times, mut states) = (Simulator::new(), grid(70, 0.0, 69.0), vec![[0.0, 0.5]]);
    for t in 0..69 {
        let [position, velocity] = states[t];
        states.push([position + velocity, 0.9 * velocity + 0.3 * simulator.normal()]);
    }
    let y = Vec::from_iter((0..60).map(|t| (!(22..36).contains(&t)).then(|| states[t][0] + simulator.normal())));
    let fit = Track::<DYN>::new(&y)?.sample().seed(1).run()?;
    let ahead = Track::bind(&Data::new().dim("T", 70))?.predictions(&fit).forecast("T").seed(2).run()?;
    let panel = |title, part: usize| {
        let state = Vec::from_iter(predicted(&ahead, "state").into_iter().skip(part).step_by(2));
        let ends = state.as_flattened().iter().fold([0.0_f64; 2], |[low, high], &end| [low.min(end), high.max(end)]);
        let panel = Panel::new(title, [0.0, 70.0], [ends[0].floor(), ends[1].ceil()]);
        panel.band(&times, &state).truth(&times, |t| states[t as usize][part])
    };
    let seen = Vec::from_iter(y.iter().map(|y| y.unwrap_or(f64::NAN)));
    save(
        "state-space",
        &[panel("Position, through a gap and beyond the data", 0).points(&times, &seen), panel("Velocity", 1)],
    );
    Ok(())
}

#[test]
#[ignore = "rewrites the manual's pictures"]
fn spatial() -> ppl::Result<()> {
    let mut simulator = Simulator::new();
    let is_land = |&(x, y): &(f64, f64)| x < 8.0 || (9.0..13.0).contains(&x) && y < 5.0 || x == 12.0 && y == 6.0;
    let cells = Vec::from_iter((0..91).map(|at| (f64::from(at % 13), f64::from(at / 13))).filter(is_land));
    let touch = |&(a, b): &(usize, usize)| (cells[a].0 - cells[b].0).abs() + (cells[a].1 - cells[b].1).abs() == 1.0;
    let (from, to): (Vec<_>, Vec<_>) = (0..cells.len()).flat_map(|a| (0..a).map(move |b| (a, b))).filter(touch).unzip();
    let risk = |(x, y): (f64, f64)| (0.7 * (x / 2.2).cos() * (y / 2.0).cos()).exp();
    let cases = Vec::from_iter(cells.iter().map(|&cell| simulator.poisson(8.0 * risk(cell))));
    let fit = Disease::<DYN, DYN>::new(from, to, vec![8.0; cells.len()], &cases)?.sample().seed(1).run()?;
    let map = |title, risks: Vec<f64>| {
        let empty = Panel::bare(title, [0.0, 13.0], [0.0, 7.0]);
        cells.iter().zip(risks).fold(empty, |panel, (&cell, risk)| panel.cell(cell, risk.ln()))
    };
    save(
        "spatial",
        &[
            map("Cases over those expected: red is more", cases.iter().map(|cases| cases / 8.0).collect()),
            map("Bym2: the median risk", quantiles(&draws(fit.posterior("risk"))).iter().map(|own| own[1]).collect()),
        ],
    );
    Ok(())
}

#[test]
#[ignore = "rewrites the manual's pictures"]
fn priors() -> ppl::Result<()> {
    let mut simulator = Simulator::new();
    let b = Vec::from_iter(
        (0..20).map(|k| [(3, 1.5), (8, -1.0), (15, 0.6)].iter().find(|own| own.0 == k).map_or(0.0, |own| own.1)),
    );
    let effects = [(); 12].map(|()| simulator.normal()).map(|first| [first, 0.6 * first + 0.3 * simulator.normal()]);
    let x = Vec::from_iter((0..96).map(|_| [(); 20].map(|()| simulator.normal())));
    let (time, group) = (simulator.uniforms(96, -1.5, 1.5), Vec::from_iter((0..96).map(|n| n % 12)));
    let mean = |n: usize| {
        x[n].iter().zip(&b).map(|(x, b)| x * b).sum::<f64>() + effects[n % 12][0] + effects[n % 12][1] * time[n]
    };
    let y = Vec::from_iter((0..96).map(|n| mean(n) + simulator.normal()));
    let fit = Sparse::<DYN, 20, 12>::new(&x, &time, group, y)?.sample().seed(1).run()?;
    let (columns, u) = (grid(20, 1.0, 20.0), quantiles(&draws(fit.posterior("u"))));
    let (intercepts, slopes): (Vec<_>, Vec<_>) = u.chunks(2).map(|group| (group[0][1], group[1])).unzip();
    save(
        "priors",
        &[
            Panel::new("Horseshoe: each coefficient", [0.0, 21.0], [-2.0, 2.0])
                .intervals(&columns, &quantiles(&draws(fit.posterior("b"))))
                .points(&columns, &b),
            Panel::new("Correlated: each group's slope, by its intercept", [-3.0, 3.0], [-3.0, 3.0])
                .intervals(&intercepts, &slopes)
                .points(&intercepts, &effects.map(|own| own[1])),
        ],
    );
    Ok(())
}
