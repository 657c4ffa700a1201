//! The optimised density against the plain one, backends against each other, and the derivatives
//! of Rust functions against finite differences.

use ppl_math::lanes::Dual;
use ppl_math::linalg::ties::Seen;
use ppl_math::random::{Stream, std_normal};

use super::findings::OUR_FAULT;
use super::request::CheckRequest;
use crate::backends::choice::{Backend, Gradient};
use crate::backends::ties::settle;
use crate::base::error::Result;
use crate::program::external::{WrongDerivative, audit};
use crate::program::kernels::{Frame, Scratch};
use crate::run::initial::start::ChainStart;

/// A log density and its gradient.
type Evaluation = (f64, Vec<f64>);

impl CheckRequest {
    pub(super) fn derivatives(&self, points: &[ChainStart]) -> Result<Vec<String>> {
        if let Some(finding) = points.iter().find_map(|point| self.arbitrary_vectors(point)) {
            return Ok(vec![finding]);
        }
        let scalar = self.evaluate(Backend::Scalar, points, false)?;
        let mut findings = Vec::new();
        let wrong = audit(|| {
            // Every point is visited, whatever is found, so that the audit sees them all.
            let pairs = points.iter().zip(&scalar);
            let found = pairs.filter_map(|(point, optimised)| self.against_duals(point, optimised, |_| Some(1e-6)));
            findings.extend(found.collect::<Vec<_>>().into_iter().take(1));
        });
        findings.extend(wrong.iter().map(describe));
        let other = self.other_backend();
        let routes = [(other, false), (other.or(Some(Backend::Scalar)), true)];
        for (backend, is_batch) in routes {
            let Some(backend) = backend else { continue };
            let results = self.evaluate(backend, points, is_batch)?;
            let mut pairs = scalar.iter().zip(&results).zip(points);
            if let Some((difference, point)) = pairs.find_map(|((a, b), point)| Some((self.difference(a, b)?, point))) {
                let batch = if is_batch { ", on a batch of points," } else { "" };
                findings.push(format!(
                    "the scalar backend and the {backend} backend{batch} disagree near the start: \
                     {difference}. {}",
                    self.cause_of_difference(point)
                ));
                break;
            }
        }
        Ok(findings)
    }

    pub(super) fn evaluate(&self, backend: Backend, points: &[ChainStart], is_batch: bool) -> Result<Vec<Evaluation>> {
        let mut evaluator = self.evaluators.open(backend, Gradient::Reverse)?;
        let dim = evaluator.dim();
        let positions: Vec<f64> = points.iter().flat_map(|p| &p.position).copied().collect();
        let (mut gradients, mut logps) = (vec![0.0; positions.len()], vec![0.0; points.len()]);
        if is_batch {
            evaluator.logp_grad_batch(&positions, &mut gradients, &mut logps);
        } else {
            for (at, point) in points.iter().enumerate() {
                logps[at] = evaluator.logp_grad(&point.position, &mut gradients[at * dim..][..dim]);
            }
        }
        if let Some(failure) = evaluator.take_failure() {
            return Err(failure);
        }
        let evaluation = |at: usize| (logps[at], gradients[at * dim..][..dim].to_vec());
        Ok((0..points.len()).map(evaluation).collect())
    }

    fn difference(&self, (logp, gradient): &Evaluation, other: &Evaluation) -> Option<String> {
        let steepest = gradient.iter().fold(0.0_f64, |most, x| most.max(x.abs()));
        let floor = 1e-9 * (1.0 + logp.abs() + steepest);
        let agree = |a: f64, b: f64| (a - b).abs() <= 1e-7 * a.abs() + floor;
        if !agree(*logp, other.0) {
            return Some(format!("the log density is {logp} and {}", other.0));
        }
        let at = (0..gradient.len()).find(|&at| !agree(gradient[at], other.1[at]))?;
        let name = self.bound().name_of_coordinate(at).1;
        Some(format!("the gradient in `{name}` is {} and {}", gradient[at], other.1[at]))
    }

    /// A whole gradient by duals would take a pass for every few coordinates. One random direction
    /// for each variable shows any wrong element just as surely.
    ///
    /// `tolerance` is given the speed at which eigenvectors turn in a direction, and may skip it.
    pub(super) fn against_duals(
        &self,
        point: &ChainStart,
        (logp, gradient): &Evaluation,
        tolerance: fn(f64) -> Option<f64>,
    ) -> Option<String> {
        let bound = self.bound();
        let info = bound.info;
        let key = Stream::new(self.seed, "check", "directions").key(0, 0);
        let direction = |at: usize| std_normal(key, at as u64);
        let range = |variable: usize| bound.offsets[variable]..bound.offsets[variable + 1];
        let variables = (0..info.variables.len()).filter(|&v| !range(v).is_empty());
        for variables in variables.collect::<Vec<_>>().chunks(Dual::TANGENTS) {
            let mut position: Vec<Dual> = point.position.iter().map(|&x| Dual::constant(x)).collect();
            for (tangent, &variable) in variables.iter().enumerate() {
                range(variable).for_each(|at| position[at].tangents[tangent] = direction(at));
            }
            let (terms, seen) = self.dual_terms(&position);
            let mut pairs = info.terms.iter().zip(&terms);
            if let Some((term, value)) = pairs.find(|(_, term)| !term.value.is_finite()) {
                return Some(format!(
                    "`{}` has log density {} near the start, where the optimised density is {logp}. \
                     Look for an overflow in it. {OUR_FAULT}",
                    term.text, value.value
                ));
            }
            let (plain, size) = sum_and_size(terms.iter().map(|term| term.value));
            if (plain - logp).abs() > 1e-8 * (1.0 + size) {
                return Some(format!(
                    "near the start the optimised log density is {logp}, but the model as written \
                     gives {plain}. {OUR_FAULT}"
                ));
            }
            for (tangent, &variable) in variables.iter().enumerate() {
                let Some(tolerance) = tolerance(seen.speeds[tangent]) else { continue };
                let reverse = sum_and_size(range(variable).map(|at| gradient[at] * direction(at)));
                let forward = sum_and_size(terms.iter().map(|term| term.tangents[tangent]));
                let tolerance = tolerance * (reverse.1 + forward.1) + 1e-10 * (1.0 + size);
                let agree = (reverse.0 - forward.0).abs() <= tolerance && tolerance.is_finite();
                if !agree {
                    return Some(format!(
                        "near the start the optimised gradient gives a slope of {} along `{}`, but \
                         dual numbers on the model as written give {}, in {}. {}",
                        reverse.0,
                        info.variables[variable].name,
                        forward.0,
                        self.statements_using(variable),
                        self.cause_of_difference(point)
                    ));
                }
            }
        }
        None
    }

    /// Each statement's term of the density as written, and what its eigendecompositions held.
    pub(super) fn dual_terms(&self, position: &[Dual]) -> (Vec<Dual>, Seen) {
        let mut terms = vec![Dual::default(); self.bound().info.terms.len()];
        let seen = settle(&mut |position, terms| self.dual_pass(position, terms), position, &mut terms);
        (terms, seen)
    }

    pub(super) fn dual_pass(&self, position: &[Dual], terms: &mut [Dual]) {
        let mut values = vec![Vec::new(); self.bound().info.variables.len()];
        terms.fill(Dual::default());
        let frame = Frame { position, terms, values: &mut values, ..Frame::default() };
        (self.model.density().duals)(Dual::default(), self.bound(), frame, &mut Scratch::default());
    }

    pub(super) fn statements_using(&self, variable: usize) -> String {
        let info = self.bound().info;
        let terms = info.terms.iter().filter(|term| {
            term.variable == Some(variable) || info.random_inputs(term.reads.iter().copied()).contains(&variable)
        });
        terms.map(|term| format!("`{}`", term.text)).collect::<Vec<_>>().join(" or ")
    }
}

/// The sum, and the sum of magnitudes, which its rounding error scales with.
fn sum_and_size(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((0.0, 0.0), |(sum, size), x| (sum + x, size + x.abs()))
}

fn describe(wrong: &WrongDerivative) -> String {
    format!(
        "the Rust function `{}` has a wrong derivative: at {:?} it gives {} for argument {}, \
         counting from 0, but its values change at a rate of {}. Correct the derivatives that it \
         returns",
        wrong.function, wrong.arguments, wrong.claimed, wrong.argument, wrong.measured
    )
}
