//! The attributes that say which model made a group, and whether two groups had the same one.

use std::collections::BTreeMap;

use super::attribute::{Attribute, Attributes};

/// A digest of the model's text, and of the functions and distributions that it uses.
pub(crate) const SOURCE: &str = "model_source";
/// `NAME=value` for each Rust constant that it reads.
pub(crate) const CONSTANTS: &str = "model_constants";
/// `NAME=extent` for each dimension, and `NAME labels=digest` for each that has labels.
pub(crate) const DIMS: &str = "model_dims";
/// What a model that calls Rust computes at some fixed points, with `?` for what rounding could move.
pub(crate) const PROBES: &str = "model_probes";
/// All that the first release recorded. It misses many edits, so it counts only against that release's runs.
pub(crate) const FINGERPRINT: &str = "model_fingerprint";

pub(crate) const ALL: [&str; 5] = [SOURCE, CONSTANTS, DIMS, PROBES, FINGERPRINT];

/// The latents that the request fixed.
pub(crate) const CONDITIONED: &str = "conditioned";

/// Only an approximation has it: the Pareto k of its draws' importance weights.
pub(crate) const PARETO_K: &str = "pareto_k";
/// What share of their number those draws are worth under the weights.
pub(crate) const EFFECTIVE_SHARE: &str = "effective_share";

/// Processors, and their mathematical libraries, agree to well within this.
pub(crate) const PROBE_TOLERANCE: f64 = 1e-9;

pub(crate) fn is_near(a: f64, b: f64, tolerance: f64) -> bool {
    a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= tolerance * a.abs().min(b.abs()) && (a - b).is_finite()
}

/// Says how the model behind `found` differs from that behind `expected`, as far as both tell.
pub(crate) fn describe_model_difference(found: &Attributes, expected: &Attributes) -> Option<String> {
    let both = |name: &str| found.get(name).zip(expected.get(name));
    let differs = |name| both(name).is_some_and(|(a, b)| a != b);
    let how = if let Some((a, b)) = both("model").filter(|(a, b)| a != b) {
        format!("it is `{a}`, not `{b}`")
    } else if both(SOURCE).is_none() {
        differs(FINGERPRINT).then(|| "it has other statements, or computes other values".to_owned())?
    } else if differs(SOURCE) {
        "its text, or that of a function or distribution that it uses, is not the same".to_owned()
    } else if let Some((name, a, b)) = both(CONSTANTS).and_then(|(a, b)| first_unequal(a, b, None)) {
        format!("its constant `{name}` is {a}, not {b}")
    } else if let Some((name, a, b)) = both(DIMS).and_then(|(a, b)| first_unequal(a, b, Some(""))) {
        match name.strip_suffix(" labels") {
            Some(dim) => format!("its `{dim}` has other labels"),
            None => format!("its `{name}` is {a}, not {b}"),
        }
    } else {
        let (a, b) = both(PROBES)?;
        (!probes_agree(a.as_str()?, b.as_str()?))
            .then(|| "an `extern fn` that it calls gives other values".to_owned())?
    };
    Some(format!("the model differs: {how}"))
}

/// Compares two lists of `NAME=value`. A name that one lacks counts as `absent`, if that is given: the
/// library's own constants may come and go between releases.
fn first_unequal<'a>(
    a: &'a Attribute,
    b: &'a Attribute,
    absent: Option<&'a str>,
) -> Option<(&'a str, &'a str, &'a str)> {
    let [a, b] = [a, b].map(|list| match list {
        Attribute::List(items) => items.iter().filter_map(|item| item.as_str()?.rsplit_once('=')).collect(),
        _ => BTreeMap::new(),
    });
    let values = |name| Some((name, a.get(name).copied().or(absent)?, b.get(name).copied().or(absent)?));
    a.keys().chain(b.keys()).copied().filter_map(values).find(|(_, a, b)| a != b)
}

fn probes_agree(a: &str, b: &str) -> bool {
    let mut pairs = a.split(' ').zip(b.split(' '));
    pairs.all(|(a, b)| a.parse().ok().zip(b.parse().ok()).is_none_or(|(a, b)| is_near(a, b, PROBE_TOLERANCE)))
}

/// The posterior's attribute that holds the record, as JSON text. Older traces lack it.
pub(crate) const DIMENSIONS: &str = "dimensions";

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(a: &[(&str, &str)], b: &[(&str, &str)]) -> Option<String> {
        let [a, b] = [a, b].map(|pairs| pairs.iter().map(|&(name, text)| (name.to_owned(), text.into())).collect());
        describe_model_difference(&a, &b)
    }

    #[test]
    fn another_processor_makes_no_other_model() {
        let run = |fingerprint, probes| [(SOURCE, "1"), (FINGERPRINT, fingerprint), (PROBES, probes)];
        let first = run("a", "9.99999999999999e-1 ? -inf NaN");
        assert_eq!(difference(&first, &run("b", "1e0 5e0 -inf NaN")), None);
        for edited in ["1.0000001e0 ? -inf NaN", "1e0 ? -1e300 NaN", "1e0 ? inf NaN", "1e0 ? -inf 0e0"] {
            assert!(difference(&first, &run("a", edited)).is_some_and(|how| how.contains("extern fn")), "{edited}");
        }
    }

    #[test]
    fn a_run_of_the_first_release_is_judged_by_its_fingerprint() {
        let new = [(SOURCE, "1"), (FINGERPRINT, "a")];
        assert_eq!(difference(&[(FINGERPRINT, "a")], &new), None);
        assert!(difference(&[(FINGERPRINT, "b")], &new).is_some());
    }
}
