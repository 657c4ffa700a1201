//! Reads a `distributions.json`.

use serde_json::Value;

/// The oracle's distributions: the committed ones, or those of the file that `ORACLE` names.
pub fn distributions() -> Vec<Value> {
    let text = match std::env::var_os("ORACLE") {
        Some(path) => std::fs::read_to_string(path).unwrap(),
        None => crate::families::TABLE.to_owned(),
    };
    let table: Value = serde_json::from_str(&text).unwrap();
    list(&table["distributions"]).to_vec()
}

/// The elements of a list, which may be absent.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn number(value: &Value) -> Option<f64> {
    let spelt = || Some(value.as_str()?.parse().unwrap());
    value.as_f64().or_else(spelt)
}

/// The numbers in a value, row-major.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        _ => number(value).into_iter().collect(),
    }
}

/// The entries of `value` at the places where `like` has numbers, row-major.
pub fn entries_like(value: &Value, like: &Value) -> Vec<Option<f64>> {
    match like {
        Value::Array(items) => (0..items.len()).flat_map(|at| entries_like(&value[at], &items[at])).collect(),
        _ => vec![number(value)],
    }
}

/// One row of a model: the arguments and `x`, by name.
#[derive(Clone)]
pub struct Row(pub Vec<(String, Value)>);

impl Row {
    pub fn new(distribution: &Value, args: &Value, x: &Value) -> Self {
        let names = list(&distribution["params"]).iter();
        let names = names.map(|name| name.as_str().unwrap()).chain(["x"]);
        let values = list(args).iter().chain([x]).cloned();
        Self(names.map(str::to_owned).zip(values).collect())
    }

    pub fn get(&self, name: &str) -> &Value {
        &self.0.iter().find(|(own, _)| own == name).unwrap().1
    }

    /// The length of the first input that is a list.
    pub fn width(&self) -> Option<usize> {
        self.0.iter().find_map(|(_, v)| Some(v.as_array()?.len()))
    }
}
