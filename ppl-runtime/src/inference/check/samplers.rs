//! Whether a custom distribution's `draw` follows its `logp`.
//!
//! A Metropolis step under `logp` leaves that distribution as it is, so if `draw` follows it, the
//! expected change in any function of a draw is zero. This is the score identity with finite steps,
//! which also holds for counts, jumps and hard edges. Bounded functions keep heavy tails harmless.

use std::f64::consts::{PI, TAU};

use ppl_abi::Element;
use ppl_math::random::{Stream, std_uniform};

use super::request::CheckRequest;
use super::subjects::Subject;
use super::support::total_size;
use crate::base::error::Result;
use crate::base::wording::quoted_list;
use crate::program::info::Drawable;
use crate::run::initial::start::ChainStart;

/// The samples wanted at each point, and the fewest that a large model gets.
const SAMPLES: usize = 6000;
const FEWEST_SAMPLES: usize = 400;
/// About how many elements all the passes over the model at one point may visit.
const WORK: usize = 200_000;
const PILOT: usize = 24;
/// Minus the log of the chance that one probe raises a false alarm.
const SURPRISE: f64 = 15.0;

/// A function of a standardised draw whose range has width 1, and what it says of the draws if
/// Metropolis steps lower it, or raise it.
type Probe = (fn(f64) -> f64, [&'static str; 2]);

const PROBES: [Probe; 4] = [
    (|u| 0.5 * u / (2.0 + u * u).sqrt(), ["too high", "too low"]),
    (|u| (-0.25 * u * u).exp(), ["too narrow", "too wide"]),
    (|u| 0.8 * u * (-0.5 * u * u).exp(), ["skewed wrongly"; 2]),
    (|u| (-2.0 * u * u).exp(), ["of the wrong shape"; 2]),
];

#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f64,
    squares: f64,
}

impl Tally {
    /// The sum, as a multiple of Bernstein's bound. The bound's last term allows for large changes
    /// that are too rare to have been seen.
    fn excess(&self) -> f64 {
        self.sum / ((2.0 * SURPRISE * self.squares).sqrt() + SURPRISE)
    }
}

impl CheckRequest {
    pub(super) fn custom_samplers(&self, points: &[ChainStart]) -> Result<Vec<String>> {
        let info = self.bound().info;
        let mut findings = Vec::new();
        for (variable, own) in info.variables.iter().enumerate() {
            let recurs = || info.random_inputs(own.parents.iter().copied()).contains(&variable);
            let is_exact = own.draw == Drawable::Yes || own.draw == Drawable::GivenParents && !recurs();
            let terms = info.terms.iter().filter(|term| term.variable == Some(variable));
            // A Metropolis step cannot weigh a point mass against a density.
            if !self.is_custom(variable) || !is_exact || terms.clone().any(|term| term.atoms) {
                continue;
            }
            for (number, point) in points.iter().enumerate() {
                if let Some(symptom) = self.test(Subject::new(self, point, variable), number)? {
                    let terms = terms.filter(|term| term.custom);
                    findings.push(format!(
                        "the `draw` of {} disagrees with its `logp`: in {}, the draws of `{}` are \
                         {symptom} for the density. Compare the two, and how each uses its arguments",
                        quoted_list(terms.clone().take(1).map(|term| term.distribution)),
                        quoted_list(terms.map(|term| term.text)),
                        own.name
                    ));
                    break;
                }
            }
        }
        Ok(findings)
    }

    /// What is wrong with the draws at one point, if anything is.
    fn test(&self, mut subject: Subject<'_>, point: usize) -> Result<Option<&'static str>> {
        let units = subject.units.len();
        if units == 0 {
            return Ok(None);
        }
        let pilot = subject.draw(&format!("check pilot {point}"), PILOT)?;
        let Some(walker) = Walker::new(&mut subject, &pilot) else {
            return Ok(None);
        };
        let affordable = (WORK / total_size(self.bound())).max(FEWEST_SAMPLES.div_ceil(units));
        let count = SAMPLES.div_ceil(units).min(affordable);
        let stream = Stream::new(self.seed, "check", "steps");
        let mut tallies = [Tally::default(); PROBES.len()];
        for (draw, number) in subject.draw(&format!("check draws {point}"), count)?.iter().zip(0..) {
            for changes in walker.changes(&mut subject, draw, stream.key(point as u64, number)) {
                for (tally, change) in tallies.iter_mut().zip(changes) {
                    tally.sum += change;
                    tally.squares += change * change;
                }
            }
        }
        // The first two probes have the plainest meanings, so they speak whenever they can.
        let excesses = tallies.map(|tally| tally.excess());
        let plainest = usize::from(excesses[1].abs() > excesses[0].abs());
        let telling = [plainest, 2, 3].into_iter().find(|&probe| excesses[probe].abs() > 1.0);
        Ok(telling.map(|probe| PROBES[probe].1[usize::from(excesses[probe] > 0.0)]))
    }
}

/// Makes symmetric proposals, on scales learnt from draws that are not themselves tested.
struct Walker {
    /// Each element's centre and scale.
    spreads: Vec<(f64, f64)>,
    is_discrete: bool,
    is_circular: bool,
}

/// A move of one element, and perhaps the opposite move of another: a support may fix their sum.
struct Step {
    element: usize,
    partner: Option<usize>,
    length: f64,
}

impl Walker {
    fn new(subject: &mut Subject<'_>, pilot: &[Vec<f64>]) -> Option<Self> {
        let first = pilot.first()?;
        let turned: Vec<f64> = first.iter().map(|angle| angle + TAU).collect();
        Some(Self {
            spreads: (0..first.len()).map(|at| centre_and_scale(pilot, at)).collect(),
            is_discrete: subject.element() != Element::Real,
            is_circular: subject.is_latent()
                && pilot.iter().flatten().all(|angle| angle.abs() <= PI)
                && (subject.score(first)[0] - subject.score(&turned)[0]).abs() < 1e-8,
        })
    }

    fn step(&self, unit: &[usize], key: [f64; 2], counter: u64) -> Step {
        let uniform = |offset: u64| std_uniform(key, 4 * counter + offset);
        let pick = |offset| unit[(uniform(offset) * unit.len() as f64) as usize % unit.len()];
        let (element, other) = (pick(0), pick(1));
        let mut length = self.spreads[element].1 * (0.3 + 1.5 * uniform(2));
        if self.is_discrete {
            length = length.round().max(1.0);
        }
        Step { element, partner: (other != element && uniform(3) < 0.5).then_some(other), length }
    }

    /// Takes each step forwards or backwards, unless the variable could not hold the result.
    fn propose(&self, subject: &Subject<'_>, draw: &[f64], steps: &[Step], sign: f64) -> Vec<f64> {
        let shift = |at: usize, by: f64| match self.is_circular {
            true => (at, (draw[at] + by + PI).rem_euclid(TAU) - PI),
            false => (at, draw[at] + by),
        };
        let mut moved = draw.to_vec();
        for step in steps {
            let back = step.partner.map(|at| shift(at, -sign * step.length));
            let shifts = [shift(step.element, sign * step.length)].into_iter().chain(back);
            if shifts.clone().all(|(_, value)| subject.admits(value)) {
                shifts.for_each(|(at, value)| moved[at] = value);
            }
        }
        moved
    }

    /// Each probe's expected change in each unit. Averaging over both directions of a step cancels
    /// most of the noise.
    fn changes(&self, subject: &mut Subject<'_>, draw: &[f64], key: [f64; 2]) -> Vec<[f64; PROBES.len()]> {
        let units = subject.units.iter().zip(0..);
        let steps: Vec<_> = units.map(|(unit, counter)| self.step(unit, key, counter)).collect();
        let before = subject.score(draw);
        let mut changes = vec![[0.0; PROBES.len()]; steps.len()];
        for sign in [-1.0, 1.0] {
            let moved = self.propose(subject, draw, &steps, sign);
            let after = subject.score(&moved);
            for (unit, &Step { element, .. }) in steps.iter().enumerate() {
                if before[unit].is_finite() && after[unit].is_finite() {
                    let chance = (after[unit] - before[unit]).exp().min(1.0);
                    let (centre, scale) = self.spreads[element];
                    let standard = |x: &[f64]| ((x[element] - centre) / scale).clamp(-1e9, 1e9);
                    for (change, (probe, _)) in changes[unit].iter_mut().zip(PROBES) {
                        *change += 0.5 * chance * (probe(standard(&moved)) - probe(standard(draw)));
                    }
                }
            }
        }
        changes
    }
}

/// One element's median, and a scale that is its standard deviation if it is normal.
fn centre_and_scale(draws: &[Vec<f64>], element: usize) -> (f64, f64) {
    let mut values: Vec<f64> = draws.iter().map(|draw| draw[element]).collect();
    values.sort_unstable_by(f64::total_cmp);
    let quantile = |p: f64| values[(p * (values.len() - 1) as f64).round() as usize];
    let widths = [quantile(0.84) - quantile(0.16), quantile(1.0) - quantile(0.0)];
    let width = widths.into_iter().find(|width| width.is_normal());
    (quantile(0.5), width.map_or(1.0, |width| 0.5 * width))
}
