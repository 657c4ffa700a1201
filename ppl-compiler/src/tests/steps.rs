//! Takes a model through the compiler, and verifies and prints its IR after each step.

use ppl_abi::Treatment;

use super::LIBRARY;
use crate::elaborate;
use crate::emit::{Source, implementation};
use crate::evaluate::{Definitions, Unit};
use crate::ir::print::{Names, print};
use crate::ir::verify::verify;
use crate::ir::{Buffer, Graph, Id, Kind, Watcher};
use crate::model::{Coordinates, Data, Distribution, Model, Role, Statement, Value, Variable};
use crate::pipeline::{back_end, front_end};
use crate::syntax::imports::{Unparsed, parse_all};
use crate::syntax::{Body, Expr, Visit, text};

/// The name of each step, and the IR after it.
pub type Steps = Vec<(String, String)>;

/// The first model of a block, elaborated. With `steps`, the IR is also printed.
pub fn elaborated(source: &str, mut steps: Option<&mut Steps>) -> (Graph, elaborate::Model) {
    LIBRARY.with(|library| {
        let mut unit = Unit::default();
        let blocks = [Unparsed::alone(source.parse().unwrap())];
        let parsed = parse_all(&blocks, &mut unit.diagnostics);
        let definitions = Definitions::new(library, &parsed, &mut unit.diagnostics);
        let model = front_end(&mut unit, &definitions, &parsed[0].items.models[0], |step, graph, model| {
            assert_eq!(verify(graph, model.body, &buffers(&model.variables)), Ok(()), "after {step}, in {source}");
            steps.iter_mut().for_each(|steps| steps.push((step.to_owned(), print_stated(graph, model))));
        });
        (unit.graph, model.unwrap_or_else(|| panic!("{source}: {:?}", unit.diagnostics.messages())))
    })
}

/// Panics if any step breaks a rule of the IR.
pub fn compile(source: &str, mut steps: Option<&mut Steps>) {
    let (mut graph, mut model) = elaborated(source, steps.as_deref_mut());
    let names = Plain::new(&graph, &model.dims, &model.data, &model.variables);
    assert_eq!(verify(&graph, model.body, &buffers(&model.variables)), Ok(()), "after elaborate, in {source}");
    if let Some(steps) = &mut steps {
        let site = |term: usize, print: &mut dyn FnMut(Id) -> String| {
            format!("`{}` adds {}", model.terms[term].text, print(model.terms[term].log_density))
        };
        steps.push(("elaborate".to_owned(), print(&graph, model.body, &WithSites(&names, &site))));
    }
    let mut look = |step: &str, graph: &Graph, statement: Id| {
        assert_eq!(verify(graph, statement, &[]), Ok(()), "after {step}, in {source}");
        let is_site = |&id: &Id| matches!(graph.kind(id), Kind::Site(_));
        assert!(!graph.reachable(statement).iter().any(is_site), "a site is left after {step}, in {source}");
        steps.iter_mut().for_each(|steps| steps.push((step.to_owned(), print(graph, statement, &names))));
    };
    let compiled = back_end(&mut graph, &mut model, &mut Watcher { look: Some(&mut look) });
    if let Some(steps) = steps {
        let code = implementation(&graph, &model, &compiled, &Source::default()).kernels;
        let density = code.split("#[inline(always)] ").find(|function| function.starts_with("fn density<"));
        steps.push(("emit".to_owned(), density.unwrap().to_owned()));
    }
}

/// An expression of a model, on one line.
pub fn print_expression(graph: &mut Graph, model: &elaborate::Model, expression: Id) -> String {
    let total = graph.buffer(Buffer::Total, &[]);
    let statement = graph.write(crate::ir::Write::Set, total, &[], expression);
    let text = print(graph, statement, &Plain::new(graph, &model.dims, &model.data, &model.variables));
    text.lines().last().unwrap().trim_start_matches("total = ").to_owned()
}

fn buffers(variables: &[Variable]) -> Vec<Id> {
    let early = |variable: &Variable| if let Role::Observed { early, .. } = variable.role { Some(early) } else { None };
    variables.iter().flat_map(|variable| [variable.buffer, variable.marks].into_iter().chain(early(variable))).collect()
}

fn print_stated(graph: &Graph, model: &Model) -> String {
    let names = Plain::new(graph, &model.dims, &model.data, &model.variables);
    let site = |term: usize, print: &mut dyn FnMut(Id) -> String| match &model.terms[term].statement {
        &Statement::Potential(value) => format!("target += {}", print(value)),
        Statement::Site(site) => {
            let index: String = site.index.iter().map(|&at| format!("[{}]", print(at))).collect();
            format!(
                "{}{index} ~ {}",
                model.variables[site.variable].name,
                print_distribution(&site.distribution, print)
            )
        }
    };
    let variable = |variable: &Variable| {
        let parents = Vec::from_iter(variable.parents.iter().map(|&parent| model.variables[parent].name.as_str()));
        let gaps = if variable.coordinates == Coordinates::Gaps { ", whose gaps are unknowns" } else { "" };
        let treatment =
            if variable.treatment == Treatment::Moved { String::new() } else { format!(", {:?}", variable.treatment) };
        format!("variable {}({}){gaps}{treatment}\n", variable.name, parents.join(", "))
    };
    model.variables.iter().map(variable).collect::<String>() + &print(graph, model.body, &WithSites(&names, &site))
}

fn print_distribution(distribution: &Distribution, print: &mut dyn FnMut(Id) -> String) -> String {
    let arguments = distribution.arguments.values.iter().map(|value| match value {
        Value::Tensor(tensor) => print(tensor.node),
        &Value::Range(start, end) => format!("{}..{}", print(start), print(end)),
        Value::Tuple(_) => unreachable!("a tuple is never an argument"),
        _ => Vec::from_iter(value.distributions().iter().map(|inner| print_distribution(inner, print))).join(", "),
    });
    format!("{}({})", distribution.name(), arguments.collect::<Vec<_>>().join(", "))
}

struct Plain {
    dims: Vec<String>,
    buffers: Vec<(Buffer, String)>,
}

impl Plain {
    fn new(graph: &Graph, dims: &[String], data: &[Data], variables: &[Variable]) -> Self {
        let mut buffers =
            Vec::from_iter(data.iter().enumerate().map(|(at, data)| (Buffer::Data(at), data.name.clone())));
        for (at, variable) in variables.iter().enumerate() {
            let [own, marks] = [variable.buffer, variable.marks].map(|id| Buffer::Local(graph.symbol(id).unwrap()));
            let parts = [
                (own, ""),
                (marks, ".marks"),
                (Buffer::Position(at), ".coordinates"),
                (Buffer::Gradient(at), ".gradient"),
                (Buffer::Given(at), ".given"),
                (Buffer::Values(at), ".output"),
                (Buffer::Unconstrained(at), ".start"),
            ];
            let of_centring =
                ppl_abi::Part::ALL.map(|part| (Buffer::Centring(part, at), format!("{}.{part:?}", variable.name)));
            buffers.extend(of_centring.map(|(buffer, name)| (buffer, name.to_lowercase())));
            buffers.extend(parts.map(|(buffer, suffix)| (buffer, format!("{}{suffix}", variable.name))));
        }
        Plain { dims: dims.to_vec(), buffers }
    }
}

impl Names for Plain {
    fn dim(&self, dim: usize) -> String {
        self.dims[dim].clone()
    }

    fn buffer(&self, buffer: Buffer) -> Option<String> {
        self.buffers.iter().find(|(known, _)| *known == buffer).map(|(_, name)| name.clone())
    }

    fn site(&self, term: usize, _: &mut dyn FnMut(Id) -> String) -> String {
        format!("term {term}")
    }
}

type PrintSite<'a> = &'a dyn Fn(usize, &mut dyn FnMut(Id) -> String) -> String;

struct WithSites<'a>(&'a Plain, PrintSite<'a>);

impl Names for WithSites<'_> {
    fn dim(&self, dim: usize) -> String {
        self.0.dim(dim)
    }

    fn buffer(&self, buffer: Buffer) -> Option<String> {
        self.0.buffer(buffer)
    }

    fn site(&self, term: usize, print: &mut dyn FnMut(Id) -> String) -> String {
        self.1(term, print)
    }
}

#[test]
fn the_verifier_finds_broken_rules() {
    let mut graph = Graph::default();
    let (three, zero) = (graph.int(3), graph.int(0));
    let (vector, range, total) = (graph.local(&[three]), graph.range(three), graph.buffer(Buffer::Total, &[]));
    let mut adding = |index: &[Id]| {
        let element = graph.index(vector, index);
        graph.write(crate::ir::Write::Add, total, &[], element)
    };
    let [sound, outside_its_loop, too_many_indices] = [&[zero][..], &[range.variable], &[zero, zero]].map(&mut adding);
    assert_eq!(verify(&graph, sound, &[vector]), Ok(()));
    assert!(verify(&graph, sound, &[]).is_err());
    assert!(verify(&graph, outside_its_loop, &[vector]).is_err());
    assert!(verify(&graph, too_many_indices, &[vector]).is_err());
}

/// Such a primitive is itself a derivative, or is for draws.
#[test]
fn no_density_can_call_a_primitive_without_a_derivative() {
    LIBRARY.with(|library| {
        let bare = library.iter().filter(|definition| matches!(definition.body, Body::Primitive(None)));
        let mut unfit: Vec<String> = bare.map(|definition| text(&definition.name)).collect();
        let calls_unfit = |block: &crate::syntax::Block, unfit: &[String]| {
            let mut found = false;
            block.walk(|visit| {
                if let Visit::Expr(Expr { kind: crate::syntax::ExprKind::Call(name, _), .. }) = visit {
                    found |= unfit.contains(&text(name));
                }
            });
            found
        };
        while let Some(caller) = library.iter().find(|definition| {
            !unfit.contains(&text(&definition.name))
                && matches!(&definition.body, Body::Function(block) if calls_unfit(block, &unfit))
        }) {
            unfit.push(text(&caller.name));
        }
        for definition in library.iter() {
            assert!(!(definition.public && unfit.contains(&text(&definition.name))), "{}", definition.name);
            let Body::Distribution(distribution) = &definition.body else { continue };
            for method in distribution.methods.iter().filter(|method| method.name != "draw") {
                assert!(!calls_unfit(&method.body, &unfit), "{} of {}", method.name, definition.name);
            }
        }
    });
}
