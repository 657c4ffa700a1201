//! The brute-force answer: the model as written, at every combination of its discrete unknowns.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use ppl::__private::{Bound, Frame, Job, Real, Role, Scratch, Treatment, dispatch, random};
use ppl::prelude::*;

use super::support::{agrees_at, agrees_everywhere, assert_close, backends, wave};

const DRAWS: usize = 4000;

/// An event that a kernel has not scored.
const UNSCORED: f64 = 12345.678;

/// The log density of one combination, term by term and observation by observation.
struct Scores {
    terms: Vec<f64>,
    events: Vec<Vec<f64>>,
}

struct Enumeration<'a> {
    bound: &'a Bound,
    /// A variable and an element of it.
    unknowns: Vec<(usize, usize)>,
    combinations: Vec<(Vec<i64>, Scores)>,
}

fn log_sum(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.collect();
    let greatest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if greatest.is_finite() {
        greatest + values.iter().map(|x| (x - greatest).exp()).sum::<f64>().ln()
    } else {
        greatest
    }
}

fn blank_scores(bound: &Bound) -> Scores {
    let variables = bound.info().variables.iter().enumerate();
    let events = variables.map(|(at, own)| vec![UNSCORED; usize::from(own.role.is_observed()) * bound.size(at)]);
    Scores { terms: vec![0.0; bound.info().terms.len()], events: events.collect() }
}

impl<'a> Enumeration<'a> {
    fn at<M: Model>(model: &'a M, position: &[f64], ranges: &[(&str, RangeInclusive<i64>)]) -> Self {
        let (bound, info) = (&**model.bound(), model.bound().info());
        let (mut given, mut unknowns, mut all) = (vec![Vec::new(); info.variables.len()], Vec::new(), vec![Vec::new()]);
        for (name, range) in ranges {
            let variable = info.variable_named(name).unwrap();
            assert_eq!(info.variables[variable].treatment, Treatment::Summed, "{name}");
            given[variable] = match info.variables[variable].role {
                Role::Observed(data) => bound.data()[data].clone(),
                _ => vec![f64::NAN; bound.size(variable)],
            };
            for element in (0..bound.size(variable)).filter(|&element| given[variable][element].is_nan()) {
                unknowns.push((variable, element));
                all = all
                    .iter()
                    .flat_map(|so_far| range.clone().map(move |value| [so_far, &[value][..]].concat()))
                    .collect();
            }
        }
        assert!(all.len() <= 100_000, "{} combinations", all.len());
        let mut scratch = Scratch::default();
        let score = |values: Vec<i64>| {
            unknowns
                .iter()
                .zip(&values)
                .for_each(|(&(variable, element), &value)| given[variable][element] = value as f64);
            let mut scores = blank_scores(bound);
            let frame = Frame {
                position,
                given: &given,
                values: &mut scores.events,
                terms: &mut scores.terms,
                ..Frame::default()
            };
            M::joint(bound, frame, &mut scratch);
            (values, scores)
        };
        let combinations = all.into_iter().map(score).collect();
        Enumeration { bound, unknowns, combinations }
    }

    fn log_density(&self) -> f64 {
        log_sum(self.combinations.iter().map(|(_, scores)| scores.terms.iter().sum()))
    }

    fn log_density_without(&self, variable: usize, event: usize) -> f64 {
        log_sum(self.combinations.iter().map(|(_, scores)| {
            let own = scores.events[variable][event];
            if own.is_finite() {
                return scores.terms.iter().sum::<f64>() - own;
            }
            let terms =
                self.bound.info().terms.iter().zip(&scores.terms).filter(|(term, _)| term.variable != Some(variable));
            let others =
                scores.events[variable].iter().enumerate().filter(|&(at, &score)| at != event && score != UNSCORED);
            terms.map(|pair| pair.1).chain(others.map(|pair| pair.1)).sum()
        }))
    }
}

fn draw_states<M: Model, R: Real>(zero: R, bound: &Bound, position: &[f64], draw: usize, values: &mut [Vec<f64>]) {
    let keys =
        Vec::from_iter(bound.info().variables.iter().map(|own| random::key(1, "test", own.name, 0, draw as u64)));
    zero.enable(|| {
        M::draw_states(
            zero,
            bound,
            Frame { position, keys: &keys, values, ..Frame::default() },
            &mut Scratch::default(),
        )
    });
}

struct Draw<'a, M>(&'a M, &'a [f64], usize);

impl<M: Model> Job for Draw<'_, M> {
    type Output = Vec<Vec<f64>>;

    fn run<R: Real>(self, zero: R) -> Self::Output {
        let bound = self.0.bound();
        let mut values =
            Vec::from_iter((0..bound.info().variables.len()).map(|variable| vec![0.0; bound.size(variable)]));
        draw_states::<M, R>(zero, bound, self.1, self.2, &mut values);
        values
    }
}

/// For a model too large to enumerate: the lanes change neither the density nor the draws.
pub fn is_the_same_in_lanes<M: Model>(model: &M) -> ppl::Result<()> {
    let position: Vec<f64> = wave(model.dim(), 5).iter().map(|x| 0.5 * x).collect();
    assert!(model.density().try_logp(&position)?.is_finite());
    for (draw, backend) in (0..5).flat_map(|draw| backends().into_iter().map(move |backend| (draw, backend))) {
        assert_eq!(dispatch(backend, Draw(model, &position, draw)), Draw(model, &position, draw).run(0.0));
    }
    agrees_at(model, &position, 1e-10)
}

/// Holds the density, its gradient, the pointwise log likelihood and the draws of the states to enumeration over
/// `ranges`, which name every summed variable.
#[track_caller]
pub fn matches_enumeration<M: Model>(model: &M, ranges: &[(&str, RangeInclusive<i64>)]) -> ppl::Result<()> {
    let (bound, name) = (&**model.bound(), model.bound().info().name);
    let position: Vec<f64> = wave(model.dim(), 5).iter().map(|x| 0.5 * x).collect();
    let truth = Enumeration::at(model, &position, ranges);
    let expected = truth.log_density();
    assert!(expected.is_finite(), "{name} has no possible combination");
    for backend in backends() {
        assert_close(model.density().backend(backend).try_logp(&position)?, expected, 1e-11, name);
    }
    agrees_everywhere(model)?;

    let mut found = blank_scores(bound);
    let frame = Frame { position: &position, values: &mut found.events, terms: &mut found.terms, ..Frame::default() };
    M::reference(0.0, bound, frame, &mut Scratch::default());
    for (variable, events) in truth.combinations[0].1.events.iter().enumerate() {
        for (event, &score) in events.iter().enumerate() {
            let wanted = if score == UNSCORED { score } else { expected - truth.log_density_without(variable, event) };
            assert_close(
                found.events[variable][event],
                wanted,
                1e-10,
                &format!("{name}: event {event} of variable {variable}"),
            );
        }
    }

    let (variables, mut counts) = (bound.info().variables, HashMap::new());
    let mut values = Vec::from_iter((0..variables.len()).map(|variable| vec![f64::NAN; bound.size(variable)]));
    for draw in 0..DRAWS {
        draw_states::<M, f64>(0.0, bound, &position, draw, &mut values);
        let drawn = truth.unknowns.iter().map(|&(variable, element)| values[variable][element] as i64);
        *counts.entry(Vec::from_iter(drawn)).or_insert(0.0) += 1.0;
    }
    // Each combination, and each pair of values, comes as often as it should. Bernstein's bound allows for rare ones.
    let mut tallies: HashMap<Vec<i64>, (f64, f64)> = HashMap::new();
    for (values, scores) in &truth.combinations {
        let (share, count) =
            ((scores.terms.iter().sum::<f64>() - expected).exp(), counts.remove(values).unwrap_or(0.0));
        assert!(share > 0.0 || count == 0.0, "{name}: {values:?} is impossible, and was drawn");
        let pairs =
            (0..values.len()).flat_map(|a| (0..=a).map(move |b| vec![-1, a as i64, b as i64, values[a], values[b]]));
        for key in pairs.chain([values.clone()]).filter(|_| share > 0.0) {
            let tally = tallies.entry(key).or_default();
            *tally = (tally.0 + DRAWS as f64 * share, tally.1 + count);
        }
    }
    assert!(counts.is_empty(), "{name}: drawn outside the ranges: {counts:?}");
    for (key, (wanted, count)) in tallies {
        assert!(
            (count - wanted).abs() <= (30.0 * wanted).sqrt() + 10.0,
            "{name}: {key:?} came {count} times, not {wanted}"
        );
    }
    Ok(())
}
