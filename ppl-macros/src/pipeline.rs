//! The compiler's stages, in order.

use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use proc_macro2::{Span, TokenStream};

use crate::check::{self, Namespace};
use crate::diagnostics::Diagnostics;
use crate::ir::Graph;
use crate::model::Model;
use crate::reuse::{self, Reuse};
use crate::schedule::{Kernel, Lanes, schedule};
use crate::source::Sources;
use crate::syntax::{self, Definition, text};
use crate::{emit, library, lower, optimise, order};

/// The passes recurse over the graph, and a macro is built without optimisation.
const STACK_BYTES: usize = 1 << 29;
const BUG: &str = "ppl could not compile this model; that is a bug in ppl, so please report it";

/// Everything that is generated for one model, ready for a backend to print.
pub struct Kernels {
    pub validate: Kernel,
    pub prepare: Kernel,
    pub density: Kernel,
    pub density_of_points: Option<Kernel>,
    pub prior_density: Kernel,
    pub reference: Kernel,
    pub record: Kernel,
    pub initial: Kernel,
    pub forward: Kernel,
    pub statistics: Option<Kernel>,
    pub reuse: Reuse,
    /// What the optimiser did, for the user to read.
    pub rewrites: Vec<String>,
    pub ordered_dims: Vec<usize>,
}

pub fn expand(input: TokenStream) -> TokenStream {
    let mut diagnostics = Diagnostics::default();
    let mut output = catch_unwind(AssertUnwindSafe(|| expand_block(input, &mut diagnostics))).unwrap_or_else(|_| {
        diagnostics.error(Span::call_site(), BUG);
        TokenStream::new()
    });
    output.extend(diagnostics.into_tokens());
    output
}

pub fn expand_block(input: TokenStream, diagnostics: &mut Diagnostics) -> TokenStream {
    expand_with(&library::parse(diagnostics), input, diagnostics)
}

pub fn expand_with(library: &[Definition], input: TokenStream, diagnostics: &mut Diagnostics) -> TokenStream {
    let items = syntax::parse(input.clone(), false, diagnostics);
    let (library, user) = (namespace(library, diagnostics), namespace(&items.definitions, diagnostics));
    if items.models.is_empty() && diagnostics.error_count() == 0 {
        diagnostics.error(Span::call_site(), "a block needs a model: `model Name(data) { .. }`");
    }
    // Lazily, since a block that nests too deeply to walk has no models.
    let sources = LazyCell::new(|| Sources::of(input));
    let mut output = TokenStream::new();
    for source in &items.models {
        let generated = check::check(source, &library, &user, diagnostics).and_then(|(mut graph, mut model, links)| {
            let code = on_large_stack(|| {
                let kernels = compile(&mut graph, &mut model);
                emit::implementation(&graph, &model, &kernels)
            });
            let info = sources.info(&source.name, &links);
            code.and_then(|code| emit::item(source, &code, &links, &info))
        });
        if generated.is_none() && diagnostics.error_count() == 0 {
            diagnostics.error(&source.name, BUG);
        }
        output.extend(generated.unwrap_or_else(|| emit::stand_in(source)));
    }
    output
}

pub fn compile(graph: &mut Graph, model: &mut Model) -> Kernels {
    let objective = lower::objective(graph, model, |_| true);
    let prior = lower::objective(graph, model, |term| lower::is_prior(model, term));
    let [objective, prior] = [objective, prior].map(|program| reuse::unpinned(graph, model, program));
    let optimised = optimise::optimise(graph, model, objective, prior);
    let validate = lower::validate(graph, model);
    let [reference, record, forward] =
        [lower::reference, lower::record, lower::forward].map(|lower| lower(graph, model));
    let initial = lower::initial(graph, model);
    let reuse = reuse::analyse(graph, model);
    let statistics = (!reuse.statistics.is_empty()).then(|| lower::statistics(graph, model, &reuse));
    Kernels {
        validate: schedule(graph, &validate, Lanes::None),
        prepare: schedule(graph, &optimised.prepare, Lanes::None),
        density: schedule(graph, &optimised.density, Lanes::Rows),
        density_of_points: optimised.density_of_points.map(|program| schedule(graph, &program, Lanes::Inputs)),
        prior_density: schedule(graph, &optimised.prior_density, Lanes::Rows),
        reference: schedule(graph, &reference, Lanes::Inputs),
        record: schedule(graph, &record, Lanes::None),
        initial: schedule(graph, &initial, Lanes::None),
        forward: schedule(graph, &forward, Lanes::Inputs),
        statistics: statistics.map(|program| schedule(graph, &program, Lanes::None)),
        reuse,
        rewrites: optimised.rewrites,
        ordered_dims: order::dims_used_in_order(graph, model),
    }
}

fn namespace<'a>(definitions: &'a [Definition], diagnostics: &mut Diagnostics) -> Namespace<'a> {
    let mut names = Namespace::default();
    for definition in definitions {
        if names.insert(text(&definition.name), definition).is_some() {
            diagnostics.error(&definition.name, format!("`{}` is defined twice", definition.name));
        }
    }
    names
}

/// `None` if `work` panics.
fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?.join().ok()
    })
}
