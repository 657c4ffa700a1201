//! Puts terms back together, one loop for all that share a range.

use super::terms::{Logarithm, Step, Term};
use crate::ir::{Graph, Id, Objective, Order, Write};

/// A sum's outermost loop, and its weight if it sums logarithms.
type SumKey = (Option<Id>, Option<Id>);

struct Assembler<'a> {
    graph: &'a mut Graph,
    sums: Vec<(SumKey, Id)>,
}

pub(super) fn assemble(graph: &mut Graph, terms: Vec<Term>) -> Objective {
    let mut assembler = Assembler { graph, sums: Vec::new() };
    let statement = assembler.group(&Vec::from_iter(&terms), 0, None);
    let one = assembler.graph.real(1.0);
    let sums = assembler.sums.iter().map(|&((_, weight), buffer)| (buffer, weight.unwrap_or(one)));
    Objective { statement, sums: sums.collect() }
}

impl Assembler<'_> {
    fn sum(&mut self, key: SumKey) -> Id {
        self.sums.iter().find(|sum| sum.0 == key).map(|sum| sum.1).unwrap_or_else(|| {
            let buffer = self.graph.local(&[]);
            self.sums.push((key, buffer));
            buffer
        })
    }

    /// The terms, which agree in their first `depth` steps.
    fn group(&mut self, terms: &[&Term], depth: usize, outermost: Option<Id>) -> Id {
        let (here, mut deeper): (Vec<&Term>, Vec<&Term>) = terms.iter().partition(|term| term.steps.len() == depth);
        let mut statements = self.add(&here, outermost);
        while let Some(first) = deeper.first() {
            let step = first.steps[depth];
            let alike: Vec<&Term>;
            (alike, deeper) = deeper.iter().partition(|term| term.steps[depth] == step);
            statements.push(match step {
                Step::Guard(condition) => {
                    let body = self.group(&alike, depth + 1, outermost);
                    self.graph.when(condition, body)
                }
                Step::Loop(range) => {
                    // Equal ranges under different conditions are different loops.
                    let outermost = outermost.unwrap_or_else(|| self.graph.variable());
                    let body = self.group(&alike, depth + 1, Some(outermost));
                    self.graph.repeat(Order::Forward, range, body)
                }
            });
        }
        self.graph.sequence(statements)
    }

    fn add(&mut self, terms: &[&Term], outermost: Option<Id>) -> Vec<Id> {
        let (mut statements, mut data, mut latent) = (Vec::new(), Vec::new(), Vec::new());
        for term in terms {
            if let Some(Logarithm { weight, argument }) = term.logarithm {
                let buffer = self.sum((outermost, Some(weight)));
                statements.push(self.graph.write(Write::AddLog, buffer, &[], argument));
            } else {
                let side = if self.graph.is_data(term.value) { &mut data } else { &mut latent };
                side.push(self.graph.scale(term.coefficient, term.value));
            }
        }
        latent.push(self.graph.total(&data));
        let (total, buffer) = (self.graph.total(&latent), self.sum((outermost, None)));
        statements.push(self.graph.write(Write::Add, buffer, &[], total));
        statements
    }
}
