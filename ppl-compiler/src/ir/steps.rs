//! The loops and conditions around one statement, as a list.

use super::{Graph, Id, Kind, Order, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Loop(Range),
    Guard(Id),
}

impl Step {
    pub fn as_loop(&self) -> Option<Range> {
        if let Step::Loop(range) = self { Some(*range) } else { None }
    }
}

impl Graph {
    /// Each write of a statement that declares no buffers, with its steps. Every loop gets a variable of its own.
    pub fn writes(&mut self, statement: Id) -> Vec<(Vec<Step>, Id)> {
        let mut found = Vec::new();
        self.collect_writes(statement, &[], &mut found);
        found
    }

    fn collect_writes(&mut self, statement: Id, steps: &[Step], found: &mut Vec<(Vec<Step>, Id)>) {
        let (kind, arguments) = self.parts(statement);
        match kind {
            Kind::For(_) => {
                let range = Range { variable: self.variable(), ..self.range_of(statement) };
                let body = self.substitute(arguments[3], &[(arguments[0], range.variable)]);
                self.collect_writes(body, &[steps, &[Step::Loop(range)]].concat(), found);
            }
            Kind::When => self.collect_writes(arguments[1], &[steps, &[Step::Guard(arguments[0])]].concat(), found),
            Kind::Write(_) => found.push((steps.to_vec(), statement)),
            _ => arguments.iter().for_each(|&inner| self.collect_writes(inner, steps, found)),
        }
    }

    /// A statement inside some steps.
    pub fn under(&mut self, steps: &[Step], statement: Id) -> Id {
        steps.iter().rev().fold(statement, |body, step| match *step {
            Step::Loop(range) => self.repeat(Order::Forward, range, body),
            Step::Guard(condition) => self.when(condition, body),
        })
    }

    /// The sum of a value over the passes that some steps make.
    pub fn sum_under(&mut self, steps: &[Step], value: Id) -> Id {
        steps.iter().rev().fold(value, |body, step| match *step {
            Step::Guard(condition) => self.select_or(condition, body, 0.0),
            Step::Loop(range) if self.as_real(body).is_some_and(f64::is_finite) => {
                let passes = self.passes(range);
                self.mul(body, passes)
            }
            Step::Loop(range) => self.sum(range, body),
        })
    }
}
