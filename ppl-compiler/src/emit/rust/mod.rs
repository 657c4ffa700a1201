//! Prints kernels as Rust functions, generic over the runtime's lane type.

/// Adds a line to a printer's code.
macro_rules! line {
    ($printer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $printer.code += &text;
        $printer.code.push('\n');
    }};
}

mod expression;
mod instruction;
mod loops;
mod names;
mod overlap;
mod whole;

use std::fmt::Write as _;

use ppl_abi::Part;

use super::info::axis_terms;
use super::{CentringKernels, Compiled};
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Id};
use crate::model::Coordinates;
use crate::schedule::Kernel;
use instruction::Printer;

const BOUND: &str = "bound: &rt::Bound";
const GENERIC: &str = "<__R: rt::Real>(zero: __R, bound: &rt::Bound";
const SCRATCH: &str = "scratch: &mut rt::Scratch<__R>";
const PLAIN: &str = "type __R = f64; let zero = 0.0f64;";
const FRAME: &str =
    "let rt::Frame { position, needed, starts, given, keys, values, unconstrained, terms, mut failures } = frame;";
const OWN_SCRATCH: &str = "let scratch = &mut rt::Scratch::<f64>::default();";

pub(super) fn functions(graph: &Graph, model: &Model, kernels: &Compiled) -> String {
    let body = |kernel: &Kernel, all_data: bool| {
        prologue(graph, model, kernel, all_data) + &Printer::print(graph, model, kernel)
    };
    let framed = |name: &str, kernel: &Kernel| {
        format!(
            "#[inline(always)] fn {name}{GENERIC}, frame: rt::Frame<'_, __R>, {SCRATCH}) {{ {FRAME} {} }}\n",
            body(kernel, false)
        )
    };
    let plain = |name: &str, kernel: &Kernel, attribute: &str| {
        let signature = format!("fn {name}({BOUND}, frame: rt::Frame<'_, f64>, scratch: &mut rt::Scratch<f64>)");
        format!("{attribute} {signature} {{ {PLAIN} {FRAME} {} }}\n", body(kernel, false))
    };
    let draw_states = |kernel: &Kernel| {
        let signature = format!("fn draw_states{GENERIC}, frame: rt::Frame<'_, f64>, {SCRATCH})");
        format!("#[inline(always)] {signature} {{ {FRAME} {} }}\n", body(kernel, false))
    };
    let density = |name: &str, shard: &str, real: &str, zero: &str, kernel: Option<&Kernel>| {
        let signature =
            format!("fn {name}{GENERIC}, {shard} position: &[{real}], gradient: &mut [{real}], {SCRATCH}) -> {real}");
        let body = kernel.map_or(String::new(), |kernel| body(kernel, true));
        format!("#[inline(always)] {signature} {{ let mut total = {zero}; {body} total }}\n")
    };
    [
        format!(
            "#[cold] fn validate({BOUND}) -> rt::Failures {{ {PLAIN} {OWN_SCRATCH} let mut found = rt::Failures::default(); \
             let mut failures = Some(&mut found); {} found }}\n",
            body(&kernels.validate, false)
        ),
        format!(
            "#[cold] fn prepare({BOUND}) -> ::std::vec::Vec<::std::vec::Vec<f64>> {{ {PLAIN} {OWN_SCRATCH} {} }}\n",
            body(&kernels.prepare, false)
        ),
        format!(
            "#[cold] fn costs({BOUND}) -> rt::Costs {{ {PLAIN} {OWN_SCRATCH} \
             rt::Costs {{ statements: &{:?}, scalar_loops: &{:?}, amounts: {{ {} }} }} }}\n",
            Vec::from_iter(kernels.costs.statements.iter().map(|cost| cost.0)),
            Vec::from_iter(kernels.costs.scalar_loops.iter().map(|cost| &cost.0)),
            body(&kernels.costs_kernel, false)
        ),
        density("density", "shard: rt::Shard,", "f64", "0.0f64", Some(&kernels.density)),
        density("density_of_points", "", "__R", "zero", kernels.density_of_points.as_ref()),
        density("prior_density", "", "f64", "0.0f64", Some(&kernels.prior_density)),
        density("log_jacobian", "", "f64", "0.0f64", Some(&kernels.log_jacobian)),
        framed("reference", &kernels.reference),
        framed("forward", &kernels.forward),
        kernels.joint.as_ref().map(|kernel| plain("joint", kernel, "#[cold]")).unwrap_or_default(),
kernels.draw_states.as_ref().map(draw_states).unwrap_or_default(),
plain("record", &kernels.record, ""),
        plain("initial", &kernels.initial, "#[inline(always)]"),
        kernels.statistics.as_ref().map(|kernel| of_data("statistics", graph, model, kernel)).unwrap_or_default(),
        kernels.centring.as_ref().map(|kernels| centring(graph, model, kernels)).unwrap_or_default(),
    ]
    .concat()
}

fn centring(graph: &Graph, model: &Model, kernels: &CentringKernels) -> String {
    let body = |kernel: &Kernel, outputs: &[Part]| {
        parts(graph, model, kernel, outputs)
            + &prologue(graph, model, kernel, false)
            + &Printer::print(graph, model, kernel)
    };
    let [prior, data, pull, root, location, scale, slope] = Part::ALL.map(names::source);
    let weights = format!("[{prior}, {data}, {pull}]: [&[f64]; 3], position: &[f64]");
    format!(
        "#[inline(always)] fn uncentre{GENERIC}, {weights}, [unconstrained, {root}]: [&mut [f64]; 2], {SCRATCH}) -> f64 \
         {{ let mut total = 0.0f64; {} total }}\n\
         #[inline(always)] fn pull_back{GENERIC}, {weights}, [{root}, {slope}]: [&[f64]; 2], gradient: &mut [f64], {SCRATCH}) \
         {{ let mut total = 0.0f64; gradient.fill(total); {} let _ = total; }}\n\
         fn describe({BOUND}, position: &[f64], [{location}, {scale}, {slope}]: [&mut [f64]; 3], scratch: &mut rt::Scratch<f64>) \
         {{ {PLAIN} {} }}\n",
        body(&kernels.uncentre, &[Part::Root]),
        body(&kernels.pull_back, &[]),
        body(&kernels.describe, &Part::ALL),
    )
}

/// Names each variable's share of the parts that a kernel for centring uses.
fn parts(graph: &Graph, model: &Model, kernel: &Kernel, outputs: &[Part]) -> String {
    let share = |buffer: Buffer| {
        let Buffer::Centring(part, variable) = buffer else { return None };
        let Coordinates::Block(shape) = &model.variables[variable].coordinates else { return None };
        let (name, source, length) = (names::external(buffer), names::source(part), volume(graph, shape));
        let (borrow, count) = (if outputs.contains(&part) { "_mut" } else { "" }, model.variables.len());
        Some((
            variable,
            format!(
                "let ({name}, {source}) = {{ let skipped = {source}.len() - (bound.offsets()[{count}] - bound.offsets()[{variable}]); \
             {source}.split_at{borrow}(skipped).1.split_at{borrow}({length}) }};\n"
            ),
        ))
    };
    let mut shares: Vec<(usize, String)> = kernel.arrays.iter().filter_map(|array| share(array.external?)).collect();
    shares.sort();
    extents(model) + &shares.into_iter().map(|(_, code)| code).collect::<String>()
}

fn extents(model: &Model) -> String {
    let extent = |(position, name)| format!("let d{position} = rt::extent(r#{name}, bound, {position});\n");
    model.dims.iter().enumerate().map(extent).collect()
}

/// A kernel that makes arrays from the data alone. It also runs on a fit's data, whose extents need not be those of the model's type.
pub(super) fn of_data(name: &str, graph: &Graph, model: &Model, kernel: &Kernel) -> String {
    let dims: String = (0..model.dims.len()).map(|dim| format!("let d{dim} = bound.dims()[{dim}] as i64;\n")).collect();
    let (prologue, body) = (prologue(graph, model, kernel, false), Printer::print(graph, model, kernel));
    format!(
        "#[cold] fn {name}({BOUND}) -> ::std::vec::Vec<::std::vec::Vec<f64>> {{ {PLAIN} {OWN_SCRATCH} {prologue} {dims} {body} }}\n"
    )
}

/// The number of elements in a shape, which is a constant unless a dimension is `DYN`.
fn volume(graph: &Graph, shape: &[Id]) -> String {
    let extent = |&axis: &Id| {
        let (dims, constant) = axis_terms(graph, axis);
        let terms: String = dims.iter().map(|(dim, times)| format!(" + {times} * d{dim}")).collect();
        format!("rt::size({constant}{terms}) * ")
    };
    shape.iter().map(extent).collect::<String>() + "1"
}

/// Names the dimensions and the external arrays that a kernel uses.
fn prologue(graph: &Graph, model: &Model, kernel: &Kernel, all_data: bool) -> String {
    let mut code = extents(model);
    let externals: Vec<Buffer> = kernel.arrays.iter().filter_map(|array| array.external).collect();
    let uses =
        |kind: fn(usize) -> Buffer| (0..model.variables.len()).any(|variable| externals.contains(&kind(variable)));
    if all_data {
        code += "gradient.fill(total);\n";
    }
    let blocks = [
        ("position", "", Buffer::Position as fn(usize) -> Buffer),
        ("gradient", "_mut", Buffer::Gradient),
        ("unconstrained", "_mut", Buffer::Unconstrained),
    ];
    for (source, suffix, kind) in blocks.into_iter().filter(|block| uses(block.2)) {
        for (position, variable) in model.variables.iter().enumerate() {
            let length = match &variable.coordinates {
                Coordinates::None => "0".to_owned(),
                Coordinates::Block(shape) => volume(graph, shape),
                _ => format!("bound.offsets()[{position} + 1] - bound.offsets()[{position}]"),
            };
            let _ = writeln!(
                code,
                "let ({}, {source}) = {source}.split_at{suffix}({length});",
                names::external(kind(position))
            );
        }
    }
    if uses(Buffer::Values) {
        code += "let mut values = values.iter_mut();\n";
        for position in 0..model.variables.len() {
            let _ = writeln!(code, "let {} = rt::next_buffer(&mut values);", names::external(Buffer::Values(position)));
        }
    }
    if uses(Buffer::Held) {
        code += "let held = bound.held();\n";
    }
    for buffer in externals {
        let source = match buffer {
            Buffer::Data(data) if all_data && data < model.data.len() => {
                format!("&bound.data()[{data}][..{}]", volume(graph, graph.arguments(model.data[data].buffer)))
            }
            Buffer::Data(data) => format!("&bound.data()[{data}][..]"),
            Buffer::Cache(entry) => format!("&bound.cache()[{entry}][..]"),
            Buffer::Given(variable) => format!("rt::buffer(given, {variable})"),
            Buffer::Held(variable) => format!("rt::buffer(&held, {variable})"),
            _ => continue,
        };
        let _ = writeln!(code, "let {} = {source};", names::external(buffer));
    }
    code
}
