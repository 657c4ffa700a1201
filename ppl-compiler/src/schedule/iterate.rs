//! Schedules a loop that changes its state in place, and stops when that is final.

use super::{Array, Instruction, Level, Loop, Scheduler, nest_guards};
use crate::ir::{Buffer, Id, Kind, Order, Type, Write};

impl Scheduler<'_> {
    /// The arrays that hold the state of a `Kind::Iterate`.
    pub(super) fn iterate(&mut self, id: Id) -> Vec<Array> {
        let arguments = self.open(id).1;
        let count = Kind::Iterate.bindings(arguments.len());
        let (buffers, step) = (&arguments[..count], self.graph.arguments(arguments[2 * count + 1]).to_vec());
        let (mut arrays, mut binds) = (Vec::new(), Vec::new());
        for (&buffer, &first) in buffers.iter().zip(&arguments[count..]) {
            let (shape, symbol) = (self.graph.shape(buffer), self.graph.symbol(buffer));
            let array = self.allocate(&shape, None);
            self.buffers.extend(symbol.map(|symbol| (Buffer::Local(symbol), array)));
            let fill = self.assignment(buffer, first);
            self.statement(fill);
            arrays.push(array);
            binds.extend(symbol);
        }
        let (zero, nan, stopped) = (self.graph.real(0.0), self.graph.real(f64::NAN), self.allocate(&[], None));
        let (flag, start) = (self.graph.select(step[0], nan, zero), self.graph.int(0));
        let (start, end, variable) =
            (self.value(start), self.value(arguments[2 * count]), self.new_value(Type::Int, None));

        self.levels.push(Level { binds, iterates: true, ..Level::default() });
        let value = self.value(flag);
        self.push(Instruction::Write { mode: Write::Set, array: stopped, at: None, value });
        self.guarded(step[0], arguments[2 * count + 1], |scheduler| {
            scheduler.update(buffers, &step[1..=count], &step[count + 1..])
        });
        let body = nest_guards(self.levels.pop().unwrap_or_default().instructions, 0);
        self.push(Instruction::Loop(Loop {
            variable,
            start,
            end,
            order: Order::Forward,
            independent: false,
            keeps_apart: false,
            in_lanes: false,
            owns_rereads: false,
            is_ordered: true,
            is_carried: false,
            is_in_solver: true,
            rereads: true,
            until: Some(stopped),
            body,
        }));
        arrays
    }

    /// Every new value is computed before any old one is lost.
    fn update(&mut self, buffers: &[Id], conditions: &[Id], values: &[Id]) {
        self.values(conditions);
        let values = Vec::from_iter(values.iter().map(|&value| self.settled(value)));
        for ((&buffer, &condition), value) in buffers.iter().zip(conditions).zip(values) {
            let assignment = self.assignment(buffer, value);
            let assignment = self.graph.when(condition, assignment);
            self.statement(assignment);
        }
    }

    /// Computes a value now. An array gets a name of its own, or the loop that copies it would compute it again.
    fn settled(&mut self, value: Id) -> Id {
        match (self.graph.kind(value), self.graph.ty(value)) {
            (Kind::List(_), _) => drop(self.values(&self.graph.parts(value).1)),
            (_, Type::Array) => {
                let (array, shape) = (self.array(value), self.graph.shape(value));
                let alias = self.graph.local(&shape);
                let symbol = self.graph.symbol(alias);
                self.buffers.extend(symbol.map(|symbol| (Buffer::Local(symbol), array)));
                self.current().binds.extend(symbol);
                return alias;
            }
            _ => drop(self.value(value)),
        }
        value
    }

    /// Constant places let a short vector stay in registers.
    fn assignment(&mut self, buffer: Id, value: Id) -> Id {
        let (Kind::List(_), elements) = self.graph.parts(value) else {
            return self.graph.write(Write::Set, buffer, &[], value);
        };
        let writes = elements.into_iter().enumerate().map(|(position, element)| {
            let position = self.graph.int(position as i64);
            self.graph.write(Write::Set, buffer, &[position], element)
        });
        let writes = writes.collect();
        self.graph.sequence(writes)
    }
}
