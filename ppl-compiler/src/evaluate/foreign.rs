//! What to write in place of the names that PyMC, Stan, NumPy and SciPy have and a model lacks.
//!
//! A plain synonym of something in the built-in library is in that item's `#[also_called(..)]`.

use proc_macro2::Ident;

use super::{Checked, Evaluator, Host};
use crate::diagnostics::{plain, suggestion};
use crate::syntax::library::INTRINSICS;
use crate::syntax::{Body, Definition, Expr, ExprKind, text};

const PACKAGES: [&str; 9] = ["np", "numpy", "jnp", "pm", "pymc", "pt", "math", "dist", "stats"];

/// Names match whatever their case and underscores.
const ADVICE: &[(&[&str], &str)] = &[
    (&["Deterministic"], "a deterministic is `name = value;`"),
    (&["Potential", "factor"], "a potential is `target += value;`"),
    (&["pow", "power"], "did you mean `powf` or `powi`?"),
    (&["square", "sqr"], "write `x.powi(2)`"),
    (&["log1p"], "did you mean `ln_1p`?"),
    (&["log1m"], "write `ln_1p(-x)`"),
    (&["log_inv_logit", "log_sigmoid", "log_expit"], "write `-softplus(-x)`"),
    (&["fabs", "absolute"], "did you mean `abs`?"),
    (&["fmax", "maximum", "amax"], "did you mean `max`?"),
    (&["fmin", "minimum", "amin"], "did you mean `min`?"),
    (&["where", "switch", "ifelse"], "write `if condition { a } else { b }`, which also works element by element"),
    (&["zeros", "ones", "full", "rep_vector", "rep_array"], "an array of one value is `[0.0; N]`"),
    (&["arange", "range", "linspace"], "write `array(0..N, |i| i)`, or `for i in 0..N`"),
    (&["size", "rows", "num_elements", "length", "shape"], "write the dimension's name, or `len(x)`"),
    (&["cumulative_sum"], "did you mean `cumsum`?"),
    (&["cholesky_decompose", "chol"], "did you mean `cholesky`?"),
    (&["log_determinant", "slogdet"], "did you mean `log_det`?"),
    (&["diag_matrix", "diagonal"], "did you mean `diag`?"),
    (&["identity", "identity_matrix"], "did you mean `eye`?"),
    (&["diag_pre_multiply"], "write `matmul(diag(scale), matrix)`"),
    (&["mdivide_left_tri_low", "solve_triangular"], "did you mean `solve_lower`?"),
    (&["t"], "did you mean `transpose`?"),
    (&["clone", "to_vec", "to_vector", "copy"], "leave it out, as arrays are values"),
    (&["log_mix"], "write `y ~ Mixture([p, 1.0 - p], [D(..), E(..)]);`"),
    (&["NormalMixture"], "write `Mixture(weights, |k| Normal(mu[k], sigma[k]))`"),
    (
        &["ndtri", "probit", "inv_Phi", "ppf", "erfinv"],
        "there is no inverse of the normal CDF: apply `ndtr` to the other side, or call Rust with `extern fn`",
    ),
    (&["ZeroInflatedBinomial", "ZeroInflatedNegativeBinomial"], "write `ZeroInflated(psi, D(..))`"),
    (&["HurdlePoisson", "HurdleNegativeBinomial", "HurdleGamma", "HurdleLogNormal"], "write `Hurdle(psi, D(..))`"),
    (
        &["LKJCholeskyCov"],
        "write `l: [[f64; K]; K] ~ LkjCholesky(eta);`, and the covariance's factor is `matmul(diag(scale), l)`",
    ),
    (&["GaussianRandomWalk"], "write `x[0] ~ ..;` and `for t in 1..T { x[t] ~ Normal(x[t - 1], sigma); }`"),
    (
        &["ode_rk45", "ode_rk45_tol", "integrate_ode_rk45", "odeint", "solve_ivp", "DifferentialEquation"],
        "write `ode(start, t0, times, |t, y| slope)`",
    ),
    (
        &["ode_bdf", "ode_bdf_tol", "integrate_ode_bdf"],
        "write `ode(start, t0, times, |t, y| slope)`, with `#[solver(stiff)]` on the statement",
    ),
    (&["integrate_1d", "quad"], "write `integral(a..b, |x| expression)`"),
    (&["algebra_solver", "solve_newton", "solve_powell", "fsolve"], "write `solve_system(guess, |x| residuals)`"),
    (&["brentq", "root_scalar", "uniroot"], "write `root(a..b, |x| expression)`"),
    (
        &["gp_exp_quad_cov", "cov_exp_quad", "ExpQuad"],
        "write `use ppl::blocks::gp;` in the block, and `gp::exp_quad(..)`",
    ),
    (&["ICAR", "CAR"], "write `use ppl::blocks::spatial;` in the block, and `spatial::Icar(..)` or `spatial::Car(..)`"),
    (&["AR"], "write `use ppl::blocks::series;` in the block, and `series::Ar(..)`"),
    (&["std_normal"], "write `Normal(0.0, 1.0)`"),
    (&["Bound"], "write `#[bounds(a..b)]` before the `~`, or `Truncated(D(..), a..b)`"),
    (&["CustomDist", "DensityDist"], "define a `distribution` beside the model"),
    (&["log_prob", "logpdf", "logpmf", "ln_pdf", "ln_pmf"], "write `D(..).logp(x)`"),
    (&["pdf", "pmf", "prob"], "write `exp(D(..).logp(x))`"),
    (&["cdf"], "write `exp(D(..).logcdf(x))`"),
    (&["logsf"], "write `D(..).logccdf(x)`"),
    (&["sample", "rvs", "random"], "a random variable is `x ~ D(..);`"),
];

/// The ends of Stan's names for a distribution's functions, and those functions' names here.
const SUFFIXES: [(&str, &str); 6] = [
    ("_lpdf", "logp"),
    ("_lpmf", "logp"),
    ("_lupdf", "logp"),
    ("_lcdf", "logcdf"),
    ("_lccdf", "logccdf"),
    ("_rng", "draw"),
];

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// The end of the message about an unknown function or distribution.
    pub(super) fn advice_on_callee(&self, name: &str) -> String {
        if let Some(module) = self.module_with(name) {
            return format!("; did you mean `{module}::{name}`?");
        }
        if let Some(meant) = self.built_in_called(name) {
            return format!("; did you mean `{}`?", meant.name);
        }
        if let Some((_, advice)) = ADVICE.iter().find(|(names, _)| names.iter().any(|own| plain(own) == plain(name))) {
            return format!("; {advice}");
        }
        for (suffix, function) in SUFFIXES {
            let Some(family) = name.strip_suffix(suffix) else { continue };
            let family = self.built_in_called(family).filter(|own| matches!(own.body, Body::Distribution(_)));
            let family = family.map_or_else(|| "D".to_owned(), |own| text(&own.name));
            return match function {
                "draw" => format!("; write `#[generated] x ~ {family}(..);`"),
                _ => format!("; write `{family}(..).{function}(x)`"),
            };
        }
        let public =
            Vec::from_iter(self.definitions.library.iter().filter(|own| own.public).map(|own| text(&own.name)));
        suggestion(name, public.iter().chain(self.home().names.keys()).map(String::as_str).chain(INTRINSICS.clone()))
    }

    /// The built-in that has this name but for case and underscores, or has it elsewhere.
    fn built_in_called(&self, name: &str) -> Option<&'a Definition> {
        let named = self.definitions.library.iter().filter(|definition| {
            let own = text(&definition.name);
            let is_same = definition.other_names.iter().chain([&own]).any(|other| plain(other) == plain(name));
            definition.public && is_same && !matches!(definition.body, Body::Random)
        });
        // `logistic` is another name for a function, and `Logistic` is a distribution.
        named.min_by_key(|item| (!item.other_names.iter().any(|other| other == name), text(&item.name)))
    }

    /// Refuses `np.exp(x)` and its kin.
    pub(super) fn refuse_package(&mut self, receiver: &'a Expr, function: &Ident) -> Checked<()> {
        let mut base = receiver;
        while let ExprKind::Field(inner, _) = &base.kind {
            base = inner;
        }
        let Some(name) = base.name().map(text).filter(|name| PACKAGES.contains(&name.as_str())) else { return Ok(()) };
        if self.is_bound(&name) || self.variable(&name).is_some() || self.host.data_named(&name).is_some() {
            return Ok(());
        }
        let function = text(function);
        let advice = match function.as_str() {
            "log" => "; write `ln(..)`".to_owned(),
            known if self.definition(known).is_some() || INTRINSICS.contains(&known) => {
                format!("; write `{known}(..)`")
            }
            other => self.advice_on_callee(other),
        };
        self.fail(receiver.place, format!("a model needs no `{receiver}.`{advice}"))
    }

    /// Refuses `f(name = value)`, and shows the order of the parameters.
    pub(super) fn refuse_keywords(&mut self, callee: &str, parameters: &[String], exprs: &[Expr]) -> Checked<()> {
        let keyword = |expr: &Expr| if let ExprKind::Keyword(name, _) = &expr.kind { Some(name.clone()) } else { None };
        let keywords = Vec::from_iter(exprs.iter().filter_map(keyword));
        for name in keywords.iter().filter(|name| !parameters.contains(&text(name))) {
            let advice = match text(name).as_str() {
                "observed" | "obs" => "mark the data `#[observed]` in the header, and write `y ~ D(..);`",
                "shape" | "dims" | "size" => "the shape goes on the left: write `x: [f64; K] ~ D(..);`",
                "initval" => "a start goes before the statement: write `#[initval(value)] x ~ D(..);`",
                "axis" => "to reduce along one axis, write `array(0..N, |i| sum(x[i]))`",
                _ => continue,
            };
            return self.fail(name, format!("`{callee}` has no argument `{name}`; {advice}"));
        }
        let Some(first) = keywords.first() else { return Ok(()) };
        let order = if parameters.is_empty() {
            String::new()
        } else {
            format!(", in the order `{callee}({})`", parameters.join(", "))
        };
        self.fail(first, format!("arguments are positional: give only the values{order}"))
    }
}
