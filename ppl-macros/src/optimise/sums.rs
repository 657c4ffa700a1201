//! Puts terms back together, one loop for all that share a range.

use super::terms::{Step, Term};
use super::{Log, Pass};
use crate::ir::{Graph, Id, Op, Order, Write};

/// Forming `1 + x` loses an absolute 1e-16, which a larger coefficient would make matter.
const MAX_LOG_COEFFICIENT: f64 = 64.0;

/// Statements that add to some scalar buffers, whose weighted sum is the log density.
#[derive(Clone)]
pub(super) struct Objective {
    pub statement: Id,
    pub sums: Vec<(Id, Id)>,
}

/// A sum's outermost loop, and its coefficient if it sums logarithms.
type SumKey = (Option<Id>, Option<f64>);

struct Assembler<'a, 'b> {
    graph: &'a mut Graph,
    log: &'a mut Log<'b>,
    sums: Vec<(SumKey, Id)>,
}

pub(super) fn assemble(graph: &mut Graph, terms: Vec<Term>, log: &mut Log) -> Objective {
    let mut assembler = Assembler { graph, log, sums: Vec::new() };
    let statement = assembler.group(&Vec::from_iter(&terms), 0, None);
    let sums = assembler
        .sums
        .iter()
        .map(|&((_, coefficient), buffer)| (buffer, assembler.graph.real(coefficient.unwrap_or(1.0))));
    Objective { statement, sums: sums.collect() }
}

impl Assembler<'_, '_> {
    fn sum(&mut self, key: (Option<Id>, Option<f64>)) -> Id {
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
            let logarithm = self.logarithm(term);
            if let (Some(argument), None) = (logarithm, outermost) {
                // `ln` takes half the time of `ln_1p`.
                let value = self.graph.op(Op::Ln, &[argument]);
                latent.push(self.graph.scale(term.coefficient, value));
            } else if let Some(argument) = logarithm {
                let subject = self.log.subject(self.graph, term.value);
                self.log
                    .note(Pass::Logs, format!("a sum of logarithms over {subject} becomes the logarithm of a product"));
                let buffer = self.sum((outermost, Some(term.coefficient)));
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

    fn logarithm(&mut self, term: &Term) -> Option<Id> {
        if !self.log.allows(Pass::Logs)
            || self.graph.is_data(term.value)
            || term.coefficient.abs() > MAX_LOG_COEFFICIENT
        {
            return None;
        }
        if let Some([small]) = self.graph.as_op(term.value, Op::Ln1p) {
            let one = self.graph.real(1.0);
            return Some(self.graph.add(one, small));
        }
        self.graph.as_op(term.value, Op::Ln).map(|[argument]| argument)
    }
}
