//! Records which model made a run, so that resuming and merging can refuse an edited one.
//!
//! Later releases compare their own values with these, so how they are made must not change.

use super::record::Recorder;
use crate::backends::evaluator::Evaluator;
use crate::base::digest::Digest;
use crate::base::error::contain;
use crate::program::bound::Bound;
use crate::results::trace::group::Group;
use crate::results::trace::provenance::{CONDITIONED, CONSTANTS, DIMS, PROBE_TOLERANCE, PROBES, SOURCE, is_near};

/// The widths of the ranges about 0 from which the probes' coordinates come. Samplers also try these.
const PROBE_WIDTHS: [f64; 16] = [0.1, 1., 1., 2., 2., 3., 4., 4., 6., 6., 8., 10., 12., 16., 20., 24.];

/// Adds all that decides a model but for its data and its `extern fn`s.
pub(crate) fn with_source(group: Group, bound: &Bound) -> Group {
    let (info, digits) = (bound.info, |digest: Digest| format!("{:016x}", digest.finish()));
    let entries = info.source.constants.iter().zip(info.data.len()..bound.data.len());
    // Pins lie among the constants, but those of a sharded model hold data.
    let is_pin = |at: usize| bound.sharding.iter().flat_map(|sharding| &sharding.pins).any(|pin| pin.1 == at);
    let first = |at: usize| bound.data[at].first().copied().filter(|_| !is_pin(at)).unwrap_or(f64::NAN);
    let mut constants: Vec<String> = entries.map(|(name, at)| format!("{name}={:?}", first(at))).collect();
    constants.sort();
    let mut dims = Vec::new();
    for (dim, (name, labels)) in info.dims.iter().zip(&bound.labels).enumerate() {
        let extent = if bound.sharded_dim() == Some(dim) { "sharded".to_owned() } else { bound.dims[dim].to_string() };
        dims.push(format!("{name}={extent}"));
        let digest = |labels: &Vec<String>| labels.iter().fold(Digest::new(), |all, one| all.bytes(one.as_bytes()));
        dims.extend(labels.as_ref().map(|labels| format!("{name} labels={}", digits(digest(labels)))));
    }
    let group = group.with_attribute(SOURCE, digits(Digest::new().bytes(info.source.text.as_bytes())));
    let lists = [(CONSTANTS, constants), (DIMS, dims)].into_iter().filter(|(_, list)| !list.is_empty());
    lists.fold(group, |group, (name, list)| group.with_attribute(name, list))
}

/// Adds all that decides a model but for its data. Rust code shows only in what it computes.
pub(crate) fn with_identity(group: Group, recorder: &Recorder) -> Group {
    let model = recorder.model();
    let group = with_conditions(with_source(group, &model.bound), &model.bound);
    if !model.bound.info.source.calls_rust {
        return group;
    }
    let (dim, mut words) = (model.bound.dim(), Vec::new());
    for (point, width) in PROBE_WIDTHS.into_iter().enumerate() {
        let coordinate = |index| width * uniform(point, index);
        let here = probe(recorder, (0..dim).map(coordinate).collect());
        // What a nudge the size of many roundings moves, another processor might move too.
        let nudged = |index| coordinate(index) * (1.0 + 1e-13 * uniform(point + PROBE_WIDTHS.len(), index));
        let nearby = probe(recorder, (0..dim).map(nudged).collect());
        words.extend(here.into_iter().zip(nearby).map(|(here, nearby)| match here.zip(nearby) {
            Some((here, nearby)) if is_near(here, nearby, PROBE_TOLERANCE / 10.0) => format!("{here:.11e}"),
            _ => "?".to_owned(),
        }));
    }
    group.with_attribute(PROBES, words.join(" "))
}

fn with_conditions(group: Group, bound: &Bound) -> Group {
    let fixed = |variable: usize| Some((bound.info.variables[variable].name, bound.conditioned(variable)?));
    let (names, values): (Vec<&str>, Vec<&[f64]>) = bound.info.latents().filter_map(fixed).unzip();
    if names.is_empty() {
        return group;
    }
    let digest = format!("{:016x}", Digest::new().reals(&values.concat()).finish());
    group.with_attribute(CONDITIONED, names).with_attribute("conditioned_values", digest)
}

/// An arbitrary number between -0.5 and 0.5.
fn uniform(point: usize, index: usize) -> f64 {
    (Digest::new().word(point as u64).word(index as u64).finish() >> 11) as f64 / (1_u64 << 53) as f64 - 0.5
}

/// Each term by itself, so that a large one hides no other, and then the deterministics that are kept.
/// All are `None` if the Rust code panics.
fn probe(recorder: &Recorder, position: Vec<f64>) -> Vec<Option<f64>> {
    let model = recorder.model();
    let info = model.bound.info;
    let kept = recorder.variables().iter().filter(|&&variable| info.variables[variable].role.is_deterministic());
    let found = contain(|| {
        let (mut values, mut recorder) = (model.terms(&position).values, recorder.clone());
        recorder.record(&position, 0, 0, 0);
        values.extend(kept.clone().flat_map(|&variable| signed_sums(recorder.values(variable), 0.0)));
        Ok(values.into_iter().map(Some).collect())
    });
    found.unwrap_or_else(|_| vec![None; info.terms.len() + 2 * kept.count()])
}

fn arbitrary(index: usize) -> f64 {
    (index as f64 * 0.618_034 + 0.1).fract() - 0.5
}

/// Weighted sums of the positive and of the negative values, which lose no digits to cancellation.
fn signed_sums(values: &[f64], shift: f64) -> [f64; 2] {
    let terms = values.iter().enumerate().map(|(index, value)| (value + shift) * (1.0 + arbitrary(index)));
    let mut sums = [0.0; 2];
    terms.filter(|term| term.is_finite()).for_each(|term| sums[usize::from(term < 0.0)] += term);
    sums
}

/// The first release's record of a model, against which its stores are tested: the text of the `~`
/// statements, and seven digits of what the model computes at one point.
pub(super) fn fingerprint(bound: &Bound, recorder: &Recorder, evaluator: &mut dyn Evaluator) -> String {
    let text: String = bound.info.terms.iter().flat_map(|term| term.text.split_whitespace()).collect();
    let position: Vec<f64> = (0..evaluator.dim()).map(arbitrary).collect();
    let behaviour = contain(|| {
        let logp = evaluator.logp_grad(&position, &mut vec![0.0; position.len()]);
        let mut recorder = recorder.clone();
        recorder.record(&position, 0, 0, 0);
        let mut behaviour = format!("{logp:.6e}");
        for &variable in recorder.variables() {
            let [positive, negative] = signed_sums(recorder.values(variable), 0.137);
            behaviour += &format!(" {positive:.6e} {negative:.6e}");
        }
        Ok(behaviour)
    });
    let digest = Digest::new().bytes(text.as_bytes());
    format!("{:016x}", digest.bytes(behaviour.unwrap_or_default().as_bytes()).finish())
}
