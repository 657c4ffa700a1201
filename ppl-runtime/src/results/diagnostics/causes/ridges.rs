//! Parameters that range widely while a sum or product of them hardly changes.

use std::collections::BTreeSet;

use super::evidence::Evidence;
use super::figures::rounded;
use crate::base::sorting::Arrange;
use crate::results::diagnostics::autocovariance::{mean_of, sum_pairs};
use crate::results::diagnostics::estimates::{Estimator, Halves};
use crate::results::diagnostics::ranks::range;
use crate::results::diagnostics::scale::unit_for;
use crate::results::verdict::{Problem, ProblemKind, first_few};

/// The most of a parameter's variance that the others on its ridge may leave unexplained.
const UNEXPLAINED: f64 = 0.01;
const MOST_PARTNERS: usize = 5;
const FORMULAS_SHOWN: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Sum,
    /// A sum of the logarithms of the sizes.
    Product,
}

struct Ridge {
    form: Form,
    /// Suspects and their coefficients, in the model's order.
    terms: Vec<(usize, f64)>,
    unexplained: f64,
}

/// A suspect's draws over all chains, with mean 0 and variance 1.
struct Column {
    suspect: usize,
    values: Vec<f64>,
    sd: f64,
    /// How far rounding may have moved a value.
    rounding: f64,
}

pub(super) fn problem(evidence: &Evidence) -> Option<Problem> {
    let mut ridges = [Form::Sum, Form::Product].into_iter().flat_map(|form| find(evidence, form)).collect::<Vec<_>>();
    let members: BTreeSet<usize> = ridges.iter().flat_map(|ridge| &ridge.terms).map(|term| term.0).collect();
    let elements: Vec<String> = members.into_iter().map(|suspect| evidence.suspects[suspect].name()).collect();

    // Effects that trade off against an intercept also move with each other, which says less.
    let variables = |ridge: &Ridge| -> BTreeSet<&str> {
        ridge.terms.iter().map(|term| evidence.suspects[term.0].array.name()).collect()
    };
    let plainness = |ridge: &Ridge| (variables(ridge).len() == 1, ridge.terms.len());
    ridges.arrange_by(|a, b| plainness(a).cmp(&plainness(b)).then(a.unexplained.total_cmp(&b.unexplained)));
    let (mut covered, mut formulas) = (BTreeSet::new(), Vec::new());
    for ridge in &ridges {
        if formulas.len() < FORMULAS_SHOWN && !variables(ridge).is_subset(&covered) {
            covered.extend(variables(ridge));
            formulas.push(format!("`{}`", formula(evidence, ridge)));
        }
    }
    let finding = format!(
        "The data can hardly tell apart {}: they range widely while {} nearly constant.",
        first_few(elements.iter().map(|name| format!("`{name}`"))),
        formulas.join(" and ") + if formulas.len() == 1 { " stays" } else { " stay" },
    );
    let advice = match ridges.first()?.form {
        Form::Sum => {
            "Drop or fix one of them, make group effects sum to zero with `ZeroSumNormal`, centre the \
             predictors, or tighten the priors."
        }
        Form::Product => "Fix the scale of one of them, make the product itself the parameter, or tighten the priors.",
    };
    Some(Problem { elements, ..Problem::new(ProblemKind::Unidentified, finding, advice) })
}

fn formula(evidence: &Evidence, ridge: &Ridge) -> String {
    let mut text = String::new();
    for &(suspect, coefficient) in &ridge.terms {
        let (name, ratio) = (evidence.suspects[suspect].name(), coefficient / ridge.terms[0].1);
        text += match (ridge.form, ratio > 0.0) {
            _ if text.is_empty() => "",
            (Form::Sum, true) => " + ",
            (Form::Sum, false) => " - ",
            (Form::Product, true) => " * ",
            (Form::Product, false) => " / ",
        };
        text += &match ridge.form {
            _ if (ratio.abs() - 1.0).abs() < 0.03 => name,
            Form::Sum => format!("{} * {name}", rounded(ratio.abs())),
            Form::Product => format!("{name}^{}", rounded(ratio.abs())),
        };
    }
    text
}

fn column(evidence: &Evidence, suspect: usize, form: Form) -> Option<Column> {
    let draws = evidence.series(suspect).flat_map(|series| &series.draws);
    let mut values: Vec<f64> = draws.map(|&draw| if form == Form::Sum { draw } else { draw.abs().ln() }).collect();
    let (low, high) = range(&values);
    let unit = unit_for(low, high);
    let mean = mean_of(&values, |value| value / unit);
    let sd = mean_of(&values, |value| (value / unit - mean).powi(2)).sqrt();
    values.iter_mut().for_each(|value| *value = (*value / unit - mean) / sd);
    (low < high && sd.is_normal()).then_some(Column { suspect, values, sd: sd * unit, rounding: f64::EPSILON / sd })
}

/// Regresses each parameter on the others, adding the most useful one at a time.
fn find(evidence: &Evidence, form: Form) -> Vec<Ridge> {
    let parameters = (0..evidence.suspects.len()).filter(|&suspect| evidence.suspects[suspect].is_parameter());
    let columns: Vec<Column> = parameters.filter_map(|suspect| column(evidence, suspect, form)).collect();
    let correlation = |a: &Column, b: &Column| sum_pairs(&a.values, &b.values, |a, b| a * b) / a.values.len() as f64;
    let correlations: Vec<Vec<f64>> =
        columns.iter().map(|a| columns.iter().map(|b| correlation(a, b)).collect()).collect();
    let lengths: Vec<usize> =
        evidence.chains.iter().map(|chain| chain.series.first().map_or(0, |s| s.draws.len())).collect();
    let halves = Halves::new(&lengths);
    let ridge_of = |target: usize| {
        let (mut table, mut partners) = (correlations.clone(), Vec::new());
        while partners.len() < MOST_PARTNERS {
            let gain = |&other: &usize| table[other][target].powi(2) / table[other][other];
            let is_new = |&other: &usize| other != target && !partners.contains(&other) && table[other][other] > 1e-12;
            let best = (0..columns.len()).filter(is_new).max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
            // Once little is left, a partner that adds little is fitting noise.
            if table[target][target] < UNEXPLAINED && gain(&best) < 0.3 * table[target][target] {
                return None;
            }
            eliminate(&mut table, best);
            partners.push(best);
            let unexplained = table[target][target];
            let weights = partners.iter().map(|&partner| (&columns[partner], -table[partner][target]));
            let weights: Vec<_> = std::iter::once((&columns[target], 1.0)).chain(weights).collect();
            if unexplained < UNEXPLAINED && is_ridge(&weights, &lengths, &halves) {
                // An early partner may have been made needless by later ones.
                let needed = weights.iter().filter(|(_, weight)| weight * weight > unexplained);
                let mut terms: Vec<_> = needed.map(|(column, weight)| (column.suspect, weight / column.sd)).collect();
                terms.arrange_by_key(|term| term.0);
                return Some(Ridge { form, terms, unexplained });
            }
        }
        None
    };
    (0..columns.len()).filter_map(ridge_of).collect()
}

/// A Gauss-Jordan step. The pivots' rows then hold regression coefficients, and the other rows the
/// covariances that are left.
fn eliminate(table: &mut [Vec<f64>], pivot: usize) {
    let scaled: Vec<f64> = table[pivot].iter().map(|entry| entry / table[pivot][pivot]).collect();
    for row in table.iter_mut() {
        let factor = row[pivot];
        row.iter_mut().zip(&scaled).for_each(|(entry, scaled)| *entry -= factor * scaled);
    }
    table[pivot] = scaled;
}

/// Tells a ridge from the other things that make a regression fit. The first column is the one explained.
fn is_ridge(weights: &[(&Column, f64)], lengths: &[usize], halves: &Halves) -> bool {
    let target = &weights[0].0.values;
    let combined = |at: usize| weights.iter().map(|(column, weight)| weight * column.values[at]).sum();
    let residuals: Vec<f64> = (0..target.len()).map(combined).collect();
    let left = variance(&residuals);
    // A simplex or a zero-sum vector has an exact sum by construction.
    let rounding: f64 = weights.iter().map(|(column, weight)| weight.abs() * column.rounding).sum();
    let is_exact = left.sqrt() < 1e3 * rounding;
    // A line joins any two modes, but the draws do not spread along it, in a chain or in both halves.
    let (mut rest, mut within) = (&target[..], 0.0);
    for &length in lengths {
        within += variance(&rest[..length]) / lengths.len() as f64;
        rest = &rest[length..];
    }
    let mut ordered = target.clone();
    let (lower, _, upper) = ordered.select_nth_unstable_by(target.len() / 2, f64::total_cmp);
    let middles = [lower, upper].map(|half| {
        half.sort_unstable_by(f64::total_cmp);
        half[3 * half.len() / 4] - half[half.len() / 4]
    });
    let spreads = within > 10.0 * left && middles.iter().all(|middle| *middle > 2.0 * left.sqrt());
    // Unrelated slow walks can fit each other by chance, but then what is left wanders too.
    !is_exact && spreads && {
        let mixing = Estimator::default().mixing(halves, &residuals);
        mixing.r_hat < 1.1 && mixing.ess_bulk > 50.0
    }
}

fn variance(values: &[f64]) -> f64 {
    let mean = mean_of(values, |value| value);
    mean_of(values, |value| (value - mean).powi(2))
}
