//! `#[solver(..)]`, which tunes every solver that its statement reaches.

use crate::diagnostics::suggestion;
use crate::evaluate::{Checked, Evaluator, Host, all};
use crate::ir::{Id, Limits, Method, Type};
use crate::model::{Class, Element};
use crate::syntax::{Attribute, Expr, ExprKind, Statement, text};

const OPTIONS: [&str; 4] = ["rtol", "atol", "max_steps", "stiff"];

/// Rounding alone would exceed a smaller relative tolerance.
const LEAST_RTOL: f64 = 1e-14;
const MOST_STEPS: f64 = 1e9;

#[derive(Clone, Copy, Default)]
pub struct Tuning {
    rtol: Option<Id>,
    atol: Option<Id>,
    max_steps: Option<Id>,
    pub(super) is_stiff: bool,
    /// How many solvers have been met, and how many of them were ODEs.
    met: [usize; 2],
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(in crate::evaluate) fn tuned(&mut self, attribute: &'a Attribute, statement: &'a Statement) -> Checked<()> {
        let outer = self.tuning;
        let options = all(attribute.arguments.iter().map(|option| self.tune(option)));
        let result = self.statement(statement);
        let inner = self.tuning;
        self.tuning = Tuning { met: inner.met, ..outer };
        options.and(result)?;
        if inner.met[0] == outer.met[0] {
            return self.fail(&attribute.name, "this statement calls no `ode`, `root`, `solve_system` or `integral`");
        }
        if inner.is_stiff && !outer.is_stiff && inner.met[1] == outer.met[1] {
            return self.fail(&attribute.name, "`stiff` is for `ode`, which this statement does not call");
        }
        Ok(())
    }

    fn tune(&mut self, option: &'a Expr) -> Checked<()> {
        let (name, expr) = match &option.kind {
            ExprKind::Name(name) if name == "stiff" => {
                self.tuning.is_stiff = true;
                return Ok(());
            }
            ExprKind::Keyword(name, expr) if OPTIONS[..3].iter().any(|known| name == known) => (text(name), expr),
            other => {
                let hint = match other {
                    ExprKind::Name(name) | ExprKind::Keyword(name, _) if OPTIONS.iter().all(|known| name != known) => {
                        suggestion(&text(name), OPTIONS)
                    }
                    _ => String::new(),
                };
                let forms = "`rtol = 1e-8`, `atol = 1e-10`, `max_steps = 10_000` and `stiff`";
                return self.fail(option.place, format!("the options of `#[solver]` are written {forms}{hint}"));
            }
        };
        let value = self.evaluate_tensor(expr)?;
        if self.graph.ty(value.node) == Type::Array || value.element == Element::Bool || !self.graph.is_data(value.node)
        {
            return self.fail(expr.place, format!("`{name}` is one number: a literal, a constant or data"));
        }
        let (least, most) = match name.as_str() {
            "rtol" => (LEAST_RTOL, 0.1),
            "atol" => (1e-300, 1e300),
            _ => (1.0, MOST_STEPS),
        };
        let (number, [low, high]) = (self.graph.as_number(value.node), [least, most].map(|end| self.graph.real(end)));
        let sides = [self.graph.at_most(low, number), self.graph.at_most(number, high)];
        let (is_inside, message) = (self.graph.all(&sides), format!("`{name}` must be from {least:e} to {most:e}"));
        if self.graph.as_bool(is_inside) == Some(false) {
            return self.fail(expr.place, message);
        }
        self.expect(Class::Structure, message + ", but is {0}", is_inside, &[number]);
        match name.as_str() {
            "rtol" => self.tuning.rtol = Some(number),
            "atol" => self.tuning.atol = Some(number),
            _ => self.tuning.max_steps = Some(self.integer(value, expr.place, "`max_steps`")?),
        }
        Ok(())
    }

    /// The limits of a solver that has been met.
    pub(super) fn limits_of(&mut self, method: Method) -> Limits {
        self.tuning.met[0] += 1;
        self.tuning.met[1] += usize::from(matches!(method, Method::Ode { .. }));
        let (rtol, atol, max_steps) = match method {
            Method::Ode { .. } => (1e-6, 1e-10, 100_000),
            Method::Root | Method::System => (1e-8, 1e-10, 500),
            Method::Integral => (1e-8, 0.0, 5000),
        };
        Limits {
            rtol: self.tuning.rtol.unwrap_or_else(|| self.graph.real(rtol)),
            atol: self.tuning.atol.unwrap_or_else(|| self.graph.real(atol)),
            max_steps: self.tuning.max_steps.unwrap_or_else(|| self.graph.int(max_steps)),
        }
    }
}
