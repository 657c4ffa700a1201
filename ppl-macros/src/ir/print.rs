//! A readable print-out of the IR.

use std::fmt::Write as _;

use rustc_hash::FxHashMap;

use super::{Graph, Id, Kind};

impl Graph {
    /// One line per node, arguments first, numbered in order of appearance.
    pub fn print(&self, root: Id) -> String {
        let mut text = String::new();
        self.print_node(root, &mut FxHashMap::default(), &mut text);
        text
    }

    fn print_node(&self, id: Id, names: &mut FxHashMap<Id, String>, text: &mut String) -> String {
        if let Some(name) = names.get(&id) {
            return name.clone();
        }
        let name = match self.kind(id) {
            Kind::Real(bits) => format!("{:?}", f64::from_bits(*bits)),
            Kind::Int(value) => value.to_string(),
            Kind::Variable(symbol) => format!("i{}", symbol.0),
            kind if self.arguments(id).is_empty() => format!("{kind:?}"),
            kind => {
                let arguments = self.arguments(id).iter();
                let arguments: Vec<_> = arguments.map(|&inner| self.print_node(inner, names, text)).collect();
                let name = format!("%{}", names.len());
                let _ = writeln!(text, "{name} = {kind:?} {}", arguments.join(" "));
                name
            }
        };
        names.insert(id, name.clone());
        name
    }
}
