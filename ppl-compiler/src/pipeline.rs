//! The compiler's stages, in order.

use std::cell::LazyCell;
use std::mem::take;

use ppl_abi::{CENTRING, Spelling};
use proc_macro2::{Ident, Span, TokenStream};

#[cfg(feature = "mpi")]
use crate::analyse::sharding;
use crate::analyse::{centring, order, reuse};
use crate::check::{check, try_item};
use crate::diagnostics::Diagnostics;
use crate::differentiate::differentiate;
use crate::elaborate::{Model, elaborate};
use crate::emit::{self, CentringKernels, Compiled, Source};
use crate::evaluate::{Definitions, Unit};
use crate::ir::{Graph, Id, Objective, Watcher};
use crate::lower::{self, Direction, Program};
use crate::marginalise::Sums;
use crate::optimise::{self, Costs, Form, Log, Pass, optimise, simplify};
use crate::passes::PASSES;
use crate::precompute::Cache;
use crate::schedule::{Lanes, schedule};
use crate::syntax::imports::{Parsed, Unparsed, parse_all};
use crate::syntax::library::Library;
use crate::syntax::module::refuse_restricted_items;
use crate::syntax::source::{Sources, standard_path};
use crate::syntax::{self, Definition, Items, text};
use crate::transform::TRANSFORMS;

/// The later stages recurse over the graph, and a macro is built without optimisation.
const STACK_BYTES: usize = 1 << 29;
pub const BUG: &str = "ppl could not compile this model; that is a bug in ppl, so please report it";

/// The Rust that the models of the first block stand for. The other blocks are the modules that it reaches.
pub fn compile_models(library: &Library, blocks: &[Unparsed], diagnostics: &mut Diagnostics) -> TokenStream {
    let parsed = parse_all(blocks, diagnostics);
    let (definitions, models) = (Definitions::new(library, &parsed, diagnostics), &parsed[0].items.models);
    check_block_of_models(&parsed[0].items, diagnostics);
    // Lazily, since a block that nests too deeply to walk has no models.
    let sources = LazyCell::new(|| Sources::of(blocks));
    let mut output = TokenStream::new();
    for written in models {
        let mut unit = Unit::new(take(diagnostics));
        let model = front_end(&mut unit, &definitions, written, |_, _, _| {});
        *diagnostics = take(&mut unit.diagnostics);
        let (graph, links) = (&mut unit.graph, &unit.tables.links);
        let generated = model.and_then(|mut model| {
            let constants = links.constants.iter().map(standard_path).collect();
            let source = Source { text: sources.standard_text(&text(&written.name)), constants };
            let code = on_large_stack(|| {
                let compiled = back_end(graph, &mut model, &mut Watcher::default());
                emit::implementation(graph, &model, &compiled, &source)
            });
            emit::item(written, &code?, links)
        });
        if generated.is_none() && diagnostics.error_count() == 0 {
            diagnostics.error(&written.name, BUG);
        }
        output.extend(generated.unwrap_or_else(|| emit::stand_in(written)));
    }
    output
}

/// The contents of the Rust module that the first block, a module of `library!`, stands for.
pub fn compile_module(
    library: &Library,
    name: &Ident,
    blocks: &[Unparsed],
    diagnostics: &mut Diagnostics,
) -> TokenStream {
    let parsed = parse_all(blocks, diagnostics);
    let (definitions, items) = (Definitions::new(library, &parsed, diagnostics), &parsed[0].items);
    check_module(&parsed[0], diagnostics);
    for item in &items.definitions {
        let mut unit = Unit::new(take(diagnostics));
        try_definition(&mut unit, &definitions, item);
        *diagnostics = unit.diagnostics;
    }
    emit::hidden_items(name, (diagnostics.error_count() == 0).then_some((&blocks[0].tokens, items)))
}

pub fn check_block_of_models(items: &Items, diagnostics: &mut Diagnostics) {
    if items.models.is_empty() && diagnostics.error_count() == 0 {
        diagnostics.error(Span::call_site(), "a block needs a model: `model Name(data) { .. }`");
    }
}

pub fn check_module(module: &Parsed, diagnostics: &mut Diagnostics) {
    refuse_restricted_items(module.source.tokens.clone(), diagnostics);
    for model in &module.items.models {
        diagnostics.error(&model.name, "a library holds `submodel`s, which give a value; a `model` goes in `model!`");
    }
}

pub fn try_definition<'a>(unit: &mut Unit, definitions: &'a Definitions<'a>, item: &'a Definition) {
    let (model, _) = try_item(unit, definitions, item);
    transform_and_elaborate(unit, definitions, model, |_, _, _| {});
}

/// The stages that can find mistakes. `look` is shown the model IR after each step.
pub fn front_end<'a>(
    unit: &mut Unit,
    definitions: &'a Definitions<'a>,
    written: &'a syntax::Model,
    mut look: impl FnMut(&str, &Graph, &crate::model::Model),
) -> Option<Model> {
    let errors = unit.diagnostics.error_count();
    let (model, outcome) = check(unit, definitions, written, &PASSES.map(|pass| pass.name));
    look("check", &unit.graph, &model);
    let model = transform_and_elaborate(unit, definitions, model, look)?;
    (outcome.is_ok() && unit.diagnostics.error_count() == errors).then_some(model)
}

fn transform_and_elaborate<'a>(
    unit: &mut Unit,
    definitions: &'a Definitions<'a>,
    mut model: crate::model::Model<'a>,
    mut look: impl FnMut(&str, &Graph, &crate::model::Model),
) -> Option<Model> {
    for (name, transform) in TRANSFORMS {
        transform(&mut unit.graph, &mut model);
        look(name, &unit.graph, &model);
    }
    elaborate(unit, definitions, model).ok()
}

pub fn back_end(graph: &mut Graph, model: &mut Model, watcher: &mut Watcher) -> Compiled {
    #[cfg(feature = "mpi")]
    let sharding = splits_and_totals(graph.clone(), model);
    #[cfg(feature = "mpi")]
    let kept_pins = sharding::shared_pins(&sharding.splits);
    #[cfg(not(feature = "mpi"))]
    let kept_pins = Vec::new();
    let sums = lower::sums(graph, model, |_| true);
    let uniform = sums.as_ref().map(|_| model.sampler("std_uniform"));
    let densities = densities(graph, model, sums.as_ref().zip(uniform), &kept_pins, watcher);
    let validate = lower::validate(graph, model, sums.as_ref());
    let (reference, joint) = (lower::reference(graph, model, sums.as_ref()), lower::joint(graph, model));
    let [record, forward] = [lower::record, lower::forward].map(|lower| lower(graph, model));
    let initial = lower::initial(graph, model);
    let (reuse, ordered_dims) = (reuse::analyse(graph, model), order::dims_used_in_order(graph, model));
    let values = reuse.statistics.iter().map(|statistic| statistic.value);
    let statistics = (!reuse.statistics.is_empty()).then(|| lower::statistics(graph, model, values));
    let costs = densities.costs.program(graph);
    let fuses = !model.without.contains(&optimise::fuse::PASS.name);
    let mut kernel = |name: &str, program: Program, lanes: Lanes, joins_loops: bool| {
        watcher.show_made(name, graph, |graph| program.declared(graph));
        schedule(graph, &program, lanes, joins_loops)
    };
    Compiled {
        validate: kernel("validate kernel", validate, Lanes::None, false),
        prepare: kernel("prepare kernel", densities.prepare.into(), Lanes::None, false),
        density: kernel("density kernel", densities.of_rows.into(), Lanes::Rows, fuses),
        density_of_points: densities.of_points.map(|body| kernel("points kernel", body.into(), Lanes::Inputs, fuses)),
        prior_density: kernel("prior kernel", densities.of_prior.into(), Lanes::Rows, fuses),
        log_jacobian: kernel("jacobian kernel", densities.of_transforms.into(), Lanes::Rows, fuses),
        reference: kernel("reference kernel", reference, Lanes::Inputs, false),
        joint: joint.map(|program| kernel("joint kernel", program, Lanes::None, false)),
        draw_states: densities.draw_states.map(|body| kernel("states kernel", body.into(), Lanes::Rows, false)),
        record: kernel("record kernel", record, Lanes::None, false),
        initial: kernel("initial kernel", initial, Lanes::None, false),
        forward: kernel("forward kernel", forward, Lanes::Inputs, false),
        statistics: statistics.map(|program| kernel("statistics kernel", program, Lanes::None, false)),
        centring: densities.centring.map(|(variables, [uncentre, pull_back, describe])| CentringKernels {
            variables,
            uncentre: kernel("uncentre kernel", uncentre.into(), Lanes::Rows, fuses),
            pull_back: kernel("pull back kernel", pull_back.into(), Lanes::Rows, fuses),
            describe: kernel("describe kernel", describe.into(), Lanes::None, false),
        }),
        costs_kernel: kernel("costs kernel", costs.into(), Lanes::None, false),
        costs: densities.costs,
        reuse,
        #[cfg(feature = "mpi")]
        sharding,
        ordered_dims,
        rewrites: densities.rewrites,
    }
}

#[cfg(feature = "mpi")]
fn splits_and_totals(mut graph: Graph, model: &Model) -> emit::Sharding {
    let splits = sharding::analyse(&mut graph, model);
    let values = Vec::from_iter(splits.iter().flatten().flatten().map(|total| Some(total.value)));
    let totals = (!values.is_empty()).then(|| {
        let program = lower::statistics(&mut graph, model, values.into_iter());
        schedule(&mut graph, &program, Lanes::None, false)
    });
    emit::Sharding { graph, splits, totals }
}

/// The optimised densities with their gradients, and the data-only work that they share.
struct Densities {
    of_rows: Id,
    of_points: Option<Id>,
    of_prior: Id,
    of_transforms: Id,
    draw_states: Option<Id>,
    centring: Option<CentringPrograms>,
    prepare: Id,
    rewrites: Vec<String>,
    costs: Costs,
}

/// The latents that can be centred, and a program for each `Direction`.
type CentringPrograms = (Vec<(usize, Spelling)>, [Id; 3]);

/// With any sums comes the position of the uniform sampler. Of the pins, only `kept_pins` are ever filled in for a fit.
fn densities(
    graph: &mut Graph,
    model: &Model,
    sums: Option<(&Sums, usize)>,
    kept_pins: &[usize],
    watcher: &mut Watcher,
) -> Densities {
    let passes: Vec<&Pass> = PASSES.iter().filter(|pass| !model.without.contains(&pass.name)).collect();
    let (mut log, mut cache) = (Log::new(model), Cache::new(&passes));
    log.lines.extend(sums.iter().flat_map(|(sums, _)| sums.notes(model)));
    let whole = lower::objective(graph, model, |_| true, sums.map(|(sums, _)| sums));
    let is_prior = |term: &_| lower::is_prior(model, term);
    let prior_sums = lower::has_sums_in_prior(model).then(|| lower::sums(graph, model, is_prior)).flatten();
    let prior = lower::objective(graph, model, is_prior, prior_sums.as_ref());
    let transforms = lower::log_jacobian(graph, model);
    let [whole, prior, transforms] =
        [whole, prior, transforms].map(|statements| reuse::unpinned_but(graph, model, statements, kept_pins));
    watcher.show("lower", graph, whole);

    let mut costs = Costs::default();
    let objective = optimise(graph, whole, &passes, &mut log, watcher, Some(&mut costs));
    let mut plan = optimise::plan(graph, &objective, &passes);
    let mut finish =
        |graph: &mut Graph, objective: &Objective, forms: &[Form], log: &mut Log, watcher: &mut Watcher| {
            let mut with_gradient = differentiate(graph, objective);
            watcher.show("differentiate", graph, with_gradient);
            for &form in forms {
                with_gradient = optimise::apply(graph, with_gradient, &passes, form, log, watcher);
            }
            let cached = cache.take_from(graph, with_gradient, log);
            watcher.show("precompute", graph, cached);
            cached
        };
    let forms: [Form; 2] = [("gradient", |pass| pass.on_gradient), ("rows", |pass| pass.on_rows)];
    let unwatched = &mut Watcher::default();
    let of_points = plan.has_points_in_lanes.then(|| finish(graph, &objective, &forms[..1], &mut log, unwatched));
    let weighted = plan.weigh(graph, &objective);
    let of_rows = finish(graph, &weighted, &forms, &mut log, watcher);

    let unreported = &mut log.blank();
    let [of_prior, of_transforms] = [prior, transforms].map(|share| {
        let share = optimise(graph, share, &passes, unreported, unwatched, None);
        finish(graph, &share, &forms[..1], unreported, unwatched)
    });

    let found = if model.without.contains(&CENTRING) { Default::default() } else { centring::analyse(graph, model) };
    let centring = (!found.variables.is_empty()).then(|| {
        let names =
            Vec::from_iter(found.variables.iter().map(|&(variable, _)| model.variables[variable].name.as_str()));
        log.lines.push(format!("{CENTRING}: the sampler chooses how far to centre `{}`", names.join("`, `")));
        let [forward, backward, describe] =
            [Direction::Forward, Direction::Backward, Direction::Describe].map(|direction| {
                let statements = lower::centring(graph, model, &found, direction);
                reuse::unpinned_but(graph, model, statements, kept_pins)
            });
        let backward = optimise(graph, backward, &passes, unreported, unwatched, None);
        let backward = differentiate(graph, &backward);
        let [forward, describe] =
            [forward, describe].map(|statements| simplify(graph, statements, &passes, unreported, unwatched));
        let forward = optimise::store(graph, forward, &passes, unreported);
        plan.count_centring(graph, forward);
        (found.variables, [forward, backward, describe].map(|program| cache.take_from(graph, program, unreported)))
    });
    let draw_states = sums.map(|(sums, uniform)| {
        let statements = lower::draw_states(graph, model, sums, uniform);
        let statements = reuse::unpinned_but(graph, model, statements, kept_pins);
        let statements = simplify(graph, statements, &passes, unreported, unwatched);
        let statements = optimise::store(graph, statements, &passes, unreported);
        cache.take_from(graph, statements, unreported)
    });
    let of_rows = plan.narrow(graph, of_rows, &mut |graph, value| cache.take_from(graph, value, unreported));
    let work_plan = plan.as_array(graph);
    Densities {
        of_rows,
        of_points,
        of_prior,
        of_transforms,
        draw_states,
        centring,
        prepare: cache.program(graph, work_plan),
        rewrites: log.lines,
        costs,
    }
}

/// `None` if `work` panics.
fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?.join().ok()
    })
}
