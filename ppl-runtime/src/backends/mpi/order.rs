//! What rank 0 asks of the others, and what they answer.

use serde_json::{Value, json};

use super::world::{reals_from_json, reals_to_json};
use crate::backends::choice::{Backend, Gradient};
use crate::base::json::texts;
use crate::program::terms::Terms;

/// It is broadcast as one number, followed by a position.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Stop serving.
    Release,
    /// Exchange the terms at the position.
    Terms,
    /// Exchange the causes of the last gradient's failure.
    Explain,
    /// Add to a sum: 1 for a failure, then the log density, then its gradient.
    Gradient(Backend, Gradient),
}

/// How many numbers come before the gradient in that sum.
pub(super) const BEFORE_GRADIENT: usize = 2;

const ORDERS: &[Order] = &[
    Order::Release,
    Order::Terms,
    Order::Explain,
    Order::Gradient(Backend::Scalar, Gradient::Reverse),
    Order::Gradient(Backend::Scalar, Gradient::Forward),
    #[cfg(feature = "simd")]
    Order::Gradient(Backend::Simd, Gradient::Reverse),
    #[cfg(feature = "simd")]
    Order::Gradient(Backend::Simd, Gradient::Forward),
];

impl Order {
    pub fn code(self) -> f64 {
        ORDERS.iter().position(|&order| order == self).expect("a card is refused before any order is given") as f64
    }

    pub fn of_code(code: f64) -> Option<Self> {
        ORDERS.get(code as usize).copied()
    }
}

pub(super) fn terms_to_json(terms: Terms) -> Value {
    json!([reals_to_json(&terms.values), terms.broken, terms.invalid_argument, terms.failed_solvers])
}

pub(super) fn terms_from_json(terms: &Value) -> Terms {
    let solvers = terms[3].as_array().into_iter().flatten().filter_map(Value::as_u64);
    Terms {
        values: reals_from_json(&terms[0]),
        broken: texts(&terms[1]).unwrap_or_default(),
        invalid_argument: terms[2].as_str().map(str::to_owned),
        failed_solvers: solvers.map(|solver| solver as usize).collect(),
    }
}
