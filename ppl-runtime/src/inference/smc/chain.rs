//! One chain of SMC: draw from the prior, then reweight, resample and move until the power is 1.

use std::time::Instant;

use ppl_math::random::{Stream, std_uniform};

use super::moves::{Mover, Sweep};
use super::particles::{Particles, parts_mut, record_length};
use super::preconditioner::Preconditioner;
use super::request::SmcRequest;
use super::tempering::{Weights, next_beta};
use crate::backends::open::Evaluators;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::workers;
use crate::run::initial::initvals::Init;
use crate::run::initial::plan::Plan;
use crate::run::initial::starter::draw_start;
use crate::run::progress;

/// Particles in one task. It is fixed so that sums do not depend on the number of threads.
const BLOCK: usize = 64;
const MOST_STAGES: usize = 5000;
const SWEEPS: std::ops::RangeInclusive<usize> = 2..=40;
const MOST_STEPS: usize = 24;
const TARGET_ACCEPTANCE: f64 = 0.75;

/// One chain's particles, and how they got where they are.
pub(super) struct Population {
    pub particles: Particles,
    pub log_evidence: f64,
    /// The power of the likelihood at each stage.
    pub schedule: Vec<f64>,
    /// The mean chance of acceptance in each stage's last sweep.
    pub acceptance: Vec<f64>,
    pub warnings: Vec<String>,
}

/// Runs chains, each on all the threads.
pub(super) struct Annealer<'a> {
    request: &'a SmcRequest,
    seed: u64,
    movers: Vec<Mover>,
    began: Instant,
}

/// What one chain's sweeps carry from stage to stage.
struct Tuning {
    stream: Stream,
    sweeps: u64,
    step_size: f64,
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Run, message)
}

impl<'a> Annealer<'a> {
    pub fn new(request: &'a SmcRequest, seed: u64) -> Result<Self> {
        let evaluators = Evaluators::new(&request.model);
        let mover = |_| Ok(Mover::new(&request.model, evaluators.open(request.backend.in_fits(), request.gradient)?));
        let count = workers::available().min(request.particles.div_ceil(BLOCK));
        Ok(Self { request, seed, movers: (0..count).map(mover).collect::<Result<_>>()?, began: Instant::now() })
    }

    pub fn run(&mut self, chain: usize) -> Result<Population> {
        let mut population = self.draw_from_prior(chain)?;
        let name = chain.to_string();
        let resampling = Stream::new(self.seed, "smc resampling", &name).key(0, 0);
        let mut tuning = Tuning {
            stream: Stream::new(self.seed, "smc moves", &name),
            sweeps: 0,
            step_size: (population.particles.dim.max(1) as f64).powf(-0.25),
        };
        let mut beta = 0.0;
        while beta < 1.0 {
            let stage = population.schedule.len();
            if stage == MOST_STAGES {
                return Err(failure(format!(
                    "after {MOST_STAGES} stages the likelihood's power is only {beta:e}: narrow the \
                     priors, or use `sample()`"
                )));
            }
            let particles = population.particles.iter();
            let likelihoods: Vec<f64> = particles.map(|p| p.log_likelihood()).collect();
            let next = next_beta(&likelihoods, beta, self.request.ess_share);
            let weights = Weights::new(&likelihoods, next - beta);
            beta = next;
            population.log_evidence += weights.log_mean();
            let ancestors = weights.resample(std_uniform(resampling, stage as u64));
            population.particles = population.particles.copies_of(&ancestors);
            population.schedule.push(beta);
            let acceptance = self.rejuvenate(&mut population.particles, beta, &mut tuning)?;
            population.acceptance.push(acceptance);
            if !self.request.quiet {
                progress::note_if_slow_and_unoptimised(self.began, None);
            }
        }
        for (solver, name) in ppl_abi::SOLVERS.into_iter().enumerate() {
            let count: usize =
                self.movers.iter_mut().map(|mover| std::mem::take(&mut mover.failed_solves[solver])).sum();
            population
                .warnings
                .extend((count > 0).then(|| format!("`{name}` failed at {count} points, which count as impossible")));
        }
        Ok(population)
    }

    /// A draw outside the support stays among the particles with no weight, so its prior mass counts.
    fn draw_from_prior(&mut self, chain: usize) -> Result<Population> {
        let (model, seed) = (&self.request.model, self.seed);
        let (bound, count) = (&model.bound, self.request.particles);
        let plan = Plan::uniform(bound, Init::Random);
        let purpose = format!("smc particles {chain}");
        let mut particles = Particles::new(bound.dim(), count);
        let length = record_length(bound.dim());
        let blocks = particles.records.chunks_mut(BLOCK * length).enumerate();
        let results = workers::share(&mut self.movers, blocks, |mover, (block, records)| {
            let mut faults = Vec::new();
            for (index, record) in (block * BLOCK..).zip(records.chunks_exact_mut(length)) {
                let (start, validity) = draw_start(model, &plan, seed, &purpose, index)?;
                parts_mut(record)[1].copy_from_slice(&start.position);
                faults.extend(validity.err());
            }
            mover.evaluate(records).map(|()| faults)
        });
        let faults = results.into_iter().collect::<Result<Vec<_>>>()?;
        let faults: Vec<Error> = faults.into_iter().flatten().collect();
        let mut warnings = Vec::new();
        if let Some(first) = faults.first() {
            let cause: Vec<_> = first.to_string().lines().take(2).map(|l| l.trim().to_owned()).collect();
            warnings.push(format!(
                "{} of {count} prior draws were invalid, and count as having no likelihood ({})",
                faults.len(),
                cause.join(": ")
            ));
        }
        let likelihoods = particles.iter().map(|p| p.log_likelihood());
        if likelihoods.clone().any(|x| x == f64::INFINITY) {
            return Err(failure("the likelihood is infinite at a prior draw"));
        }
        let alive = likelihoods.filter(|x| x.is_finite()).count();
        let scarcity = format!(
            "only {alive} of {count} prior draws give the data any likelihood: use more particles, \
             or priors that allow for the data"
        );
        match alive {
            0 => return Err(failure([warnings, vec![scarcity]].concat().join("; "))),
            _ if alive < count.min(100) => warnings.push(scarcity),
            _ => {}
        }
        Ok(Population { particles, log_evidence: 0.0, schedule: Vec::new(), acceptance: Vec::new(), warnings })
    }

    /// Sweeps until the particles stop forgetting where they were, and returns the last acceptance.
    fn rejuvenate(&mut self, particles: &mut Particles, beta: f64, tuning: &mut Tuning) -> Result<f64> {
        if particles.dim == 0 {
            return Ok(1.0);
        }
        let metric = Preconditioner::fit(particles, beta);
        let origins = features(particles);
        let mut memory = vec![1.0; particles.dim + 1];
        let mut acceptance = 0.0;
        for done in 1..=*SWEEPS.end() {
            // A quarter turn of a standard normal's orbit gives an independent draw.
            let steps = (std::f64::consts::FRAC_PI_2 / (0.775 * tuning.step_size)).ceil();
            let sweep = Sweep {
                beta,
                metric: &metric,
                step_size: tuning.step_size,
                steps: (steps as usize).clamp(1, MOST_STEPS),
                stream: &tuning.stream,
                number: tuning.sweeps,
            };
            let length = record_length(particles.dim);
            let blocks = particles.records.chunks_mut(BLOCK * length).enumerate();
            let sums = workers::share(&mut self.movers, blocks, |mover, (block, records)| {
                mover.sweep(&sweep, block * BLOCK, records)
            });
            acceptance = sums.into_iter().sum::<Result<f64>>()? / particles.len() as f64;
            tuning.sweeps += 1;
            let change = (1.5 * (acceptance - TARGET_ACCEPTANCE)).exp();
            tuning.step_size = (tuning.step_size * change).clamp(1e-12, 2.0);

            let now = correlations(&origins, &features(particles), memory.len());
            let is_fading = |(now, before): (&f64, &f64)| *now > 0.1 && *now < 0.99 * before;
            let fading = now.iter().zip(&memory).filter(|&pair| is_fading(pair)).count();
            memory = now;
            let is_tuned = acceptance > 0.5 * TARGET_ACCEPTANCE;
            if done >= *SWEEPS.start() && is_tuned && fading * 20 <= memory.len() {
                break;
            }
        }
        Ok(acceptance)
    }
}

/// Each particle's coordinates and log likelihood, one particle after another.
fn features(particles: &Particles) -> Vec<f64> {
    let rows = particles.iter();
    let values = rows.flat_map(|p| p.position.iter().copied().chain([p.log_likelihood()]));
    values.collect()
}

/// The correlation of each column of `before` with that of `after`; NaN for a constant.
fn correlations(before: &[f64], after: &[f64], width: usize) -> Vec<f64> {
    let count = (before.len() / width) as f64;
    let mut sums = vec![[0.0; 5]; width];
    for (x_row, y_row) in before.chunks_exact(width).zip(after.chunks_exact(width)) {
        for (column, sums) in sums.iter_mut().enumerate() {
            // Measuring from one of the values keeps the digits of a column far from zero.
            let (x, y) = (x_row[column] - before[column], y_row[column] - before[column]);
            for (sum, term) in sums.iter_mut().zip([x, y, x * x, y * y, x * y]) {
                *sum += term;
            }
        }
    }
    let correlation =
        |[x, y, xx, yy, xy]: [f64; 5]| (xy - x * y / count) / ((xx - x * x / count) * (yy - y * y / count)).sqrt();
    sums.into_iter().map(correlation).collect()
}
