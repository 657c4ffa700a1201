//! Prints syntax as the user would write it, for messages.

use std::fmt::{Display, Formatter, Result};

use super::{Expr, ExprKind, Target};

fn list(items: &[Expr]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// `expr`, in parentheses if it binds more weakly than `precedence`.
fn operand(expr: &Expr, precedence: u8) -> String {
    let own = match &expr.kind {
        ExprKind::Binary(operator, ..) => operator.precedence(),
        ExprKind::Cast(..) | ExprKind::Negate(_) | ExprKind::Not(_) => 6,
        _ => u8::MAX,
    };
    if own < precedence { format!("({expr})") } else { expr.to_string() }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.kind {
            ExprKind::Real(value) => write!(f, "{value:?}"),
            ExprKind::Int(value) => write!(f, "{value}"),
            ExprKind::Bool(value) => write!(f, "{value}"),
            ExprKind::Name(name) => write!(f, "{name}"),
            ExprKind::Path(path) => {
                let segments: Vec<_> = path.segments.iter().map(|s| s.ident.to_string()).collect();
                f.write_str(&segments.join("::"))
            }
            ExprKind::Negate(inner) => write!(f, "-{}", operand(inner, 6)),
            ExprKind::Not(inner) => write!(f, "!{}", operand(inner, 6)),
            ExprKind::Binary(operator, left, right) => {
                let level = operator.precedence();
                let (left, right) = (operand(left, level), operand(right, level + 1));
                write!(f, "{left} {} {right}", operator.symbol())
            }
            ExprKind::Call(name, arguments) => write!(f, "{name}({})", list(arguments)),
            ExprKind::Imported(module, name, arguments) => write!(f, "{module}::{name}({})", list(arguments)),
            ExprKind::Method(name, arguments) => {
                write!(f, "{}.{name}({})", operand(&arguments[0], 7), list(&arguments[1..]))
            }
            ExprKind::Keyword(name, value) => write!(f, "{name} = {value}"),
            ExprKind::Field(inner, name) => write!(f, "{}.{name}", operand(inner, 7)),
            ExprKind::Tuple(parts) => write!(f, "({})", list(parts)),
            ExprKind::Part(tuple, position) => write!(f, "{}.{position}", operand(tuple, 7)),
            ExprKind::Index(array, index) => write!(f, "{}[{index}]", operand(array, 7)),
            ExprKind::Range { start, end, inclusive } => {
                let side = |side: &Option<Box<Expr>>| side.as_ref().map(ToString::to_string);
                let (start, end) = (side(start).unwrap_or_default(), side(end).unwrap_or_default());
                write!(f, "{start}{}{end}", if *inclusive { "..=" } else { ".." })
            }
            ExprKind::Array(items) if items.len() > 8 => write!(f, "[{}, ..]", list(&items[..3])),
            ExprKind::Array(items) => write!(f, "[{}]", list(items)),
            ExprKind::Repeat(item, extent) => write!(f, "[{item}; {extent}]"),
            ExprKind::Closure(first, rest) if let ExprKind::Closure(second, body) = &rest.kind => {
                write!(f, "|{first}, {second}| {body}")
            }
            ExprKind::Closure(variable, body) => write!(f, "|{variable}| {body}"),
            ExprKind::Cast(inner, ty) => write!(f, "{} as {ty}", operand(inner, 6)),
            ExprKind::If(branch) => write!(f, "if {} {{ .. }}", branch.condition),
            ExprKind::Block(_) => f.write_str("{ .. }"),
        }
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}", self.name)?;
        self.indices.iter().try_for_each(|index| write!(f, "[{index}]"))
    }
}
