//! Lays the summed variables out as arrays of states.

use super::bucket::Change;
use super::domain::Domain;
use super::states::State;
use crate::elaborate::Model;
use crate::ir::{Graph, Id, Op};

/// The most combinations of values that one state may stand for.
pub(super) const MOST_COMBINATIONS: f64 = 4096.0;

/// For each block, its variables by the positions of their domains, each with the axes that one state spans.
pub(super) struct Layout(Vec<Vec<(usize, Vec<bool>)>>);

/// An array of states. Each is a number whose digits are the values of some elements of its members.
pub(super) struct Block {
    pub members: Vec<Member>,
    /// Its axes, which are those of each member that no state spans.
    pub buffer: Id,
    /// As a real, which may be far too many. `count` is then 1.
    pub combinations: Id,
    pub count: Id,
}

pub(super) struct Member {
    pub domain: Domain,
    spanned: Vec<bool>,
    /// How many of its elements one state has.
    pub elements: Id,
    /// The worth of its first digit.
    unit: Id,
}

impl Layout {
    /// A state for every element.
    pub fn apart(graph: &Graph, model: &Model, domains: &[Domain]) -> Self {
        let rank = |domain: &Domain| graph.arguments(model.variables[domain.variable].buffer).len();
        Layout(domains.iter().enumerate().map(|(at, domain)| vec![(at, vec![false; rank(domain)])]).collect())
    }

    pub fn make(&mut self, change: Change) {
        match change {
            Change::Span { block, axis } => {
                for (_, spanned) in &mut self.0[block] {
                    spanned
                        .iter_mut()
                        .filter(|is_spanned| !**is_spanned)
                        .skip(axis)
                        .take(1)
                        .for_each(|own| *own = true);
                }
            }
            Change::Join(earlier, later) => {
                let members = self.0.remove(later);
                self.0[earlier].extend(members);
            }
        }
    }

    pub fn blocks(&self, graph: &mut Graph, model: &Model, domains: &[Domain]) -> Vec<Block> {
        self.0.iter().map(|members| Block::new(graph, model, domains, members)).collect()
    }
}

fn picked(items: &[Id], spanned: &[bool], wanted: bool) -> Vec<Id> {
    items.iter().zip(spanned).filter(|(_, own)| **own == wanted).map(|(&item, _)| item).collect()
}

/// Exact for all that are small enough to be used.
fn power(graph: &mut Graph, base: Id, exponent: Id) -> Id {
    let (logarithm, half) = (graph.op(Op::Ln, &[base]), graph.real(0.5));
    let product = graph.mul(exponent, logarithm);
    let rough = graph.op(Op::Exp, &[product]);
    let raised = graph.add(rough, half);
    graph.op(Op::Floor, &[raised])
}

impl Block {
    fn new(graph: &mut Graph, model: &Model, domains: &[Domain], layout: &[(usize, Vec<bool>)]) -> Self {
        let (mut members, mut combinations, mut plate) = (Vec::new(), graph.real(1.0), Vec::new());
        for (domain, spanned) in layout {
            let mut domain = domains[*domain];
            let shape = graph.shape(model.variables[domain.variable].buffer);
            if domain.data.is_some() && spanned.contains(&true) {
                let one = graph.int(1);
                domain.count = graph.select(domain.has_unknowns, domain.count, one);
            }
            let elements = graph.volume(&picked(&shape, spanned, true));
            members.push(Member { domain, spanned: spanned.clone(), elements, unit: combinations });
            let own = if spanned.contains(&true) {
                power(graph, domain.count, elements)
            } else {
                graph.as_number(domain.count)
            };
            (combinations, plate) = (graph.mul(combinations, own), picked(&shape, spanned, false));
        }
        let mut block = Block { count: members[0].domain.count, members, buffer: graph.local(&plate), combinations };
        if block.is_joint() {
            let most = graph.real(MOST_COMBINATIONS);
            let fits = graph.at_most(combinations, most);
            let count = graph.select_or(fits, combinations, 1.0);
            block.count = graph.op(Op::ToInt, &[count]);
        }
        block
    }

    /// Whether a state stands for several elements.
    pub fn is_joint(&self) -> bool {
        self.members.len() > 1 || self.members[0].spanned.contains(&true)
    }

    pub fn names(&self, model: &Model) -> String {
        let names = self.members.iter().map(|member| format!("`{}`", model.variables[member.domain.variable].name));
        names.collect::<Vec<_>>().join(" and ")
    }

    /// The state at an index, for the block at this position.
    pub fn state(&self, graph: &mut Graph, block: usize, index: &[Id]) -> State {
        State { block, read: graph.index(self.buffer, index), count: self.count }
    }

    /// How far an element of a member lies above its first value.
    pub fn digit(&self, graph: &mut Graph, model: &Model, member: &Member, index: &[Id]) -> Id {
        let state = graph.index(self.buffer, &picked(index, &member.spanned, false));
        if !self.is_joint() {
            return state;
        }
        let shape = graph.shape(model.variables[member.domain.variable].buffer);
        let place = graph.flatten(&picked(&shape, &member.spanned, true), &picked(index, &member.spanned, true));
        let worth = power(graph, member.domain.count, place);
        let worth = graph.mul(member.unit, worth);
        let [own, higher] = [worth, graph.mul(worth, member.domain.count)].map(|divisor| {
            let quotient = graph.div(state, divisor);
            graph.op(Op::Floor, &[quotient])
        });
        let carried = graph.mul(higher, member.domain.count);
        graph.sub(own, carried)
    }

    /// A member's variable, as an array that reads the states.
    pub fn values(&self, graph: &mut Graph, model: &Model, member: &Member) -> Id {
        let shape = graph.shape(model.variables[member.domain.variable].buffer);
        graph.tabulate(&shape, |graph, index| {
            let (first, digit) = (graph.part(member.domain.first, index), self.digit(graph, model, member, index));
            let unknown = graph.add(first, digit);
            let Some(data) = member.domain.data else { return unknown };
            let known = graph.index(data, index);
            let is_present = graph.is_number(known);
            graph.select(is_present, known, unknown)
        })
    }
}
