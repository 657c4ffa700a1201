//! How C spells numbers, and the arrays that the host supplies.

use crate::ir::Buffer;

pub(super) fn real(value: f64) -> String {
    match value {
        f64::INFINITY => "INF".to_owned(),
        f64::NEG_INFINITY => "(-INF)".to_owned(),
        _ if value.is_nan() => "NOT_A_NUMBER".to_owned(),
        _ => format!("({value:?})"),
    }
}

/// C has no literal for the least integer.
pub(super) fn integer(value: i64) -> String {
    if value == i64::MIN { format!("({}ll - 1)", value + 1) } else { format!("({value}ll)") }
}

/// The host defines a macro of this name, in capitals, for each array that it supplies.
pub(super) fn external(buffer: Buffer) -> Option<String> {
    Some(match buffer {
        Buffer::Data(position) => format!("data_{position}"),
        Buffer::Cache(entry) => format!("cache_{entry}"),
        Buffer::Position(variable) => format!("position_{variable}"),
        Buffer::Gradient(variable) => format!("gradient_{variable}"),
        Buffer::Given(variable) => format!("given_{variable}"),
        Buffer::Values(variable) => format!("values_{variable}"),
        _ => return None,
    })
}
