//! Spreads a plan's draws over engines.

use crate::backends::choice::Backend;
use crate::backends::forward::engine::Engine;
use crate::backends::forward::failed::FailedDraws;
use crate::backends::forward::moments::Moments;
use crate::backends::forward::plan::{Plan, Span};
use crate::backends::open::open_engine;
use crate::base::error::Result;
use crate::base::{memory, workers};
use crate::program::erased::ErasedModel;

/// Each output over `[chain, draw, ..]`.
pub(crate) fn draw_all(model: &ErasedModel, backend: Backend, plan: &Plan) -> Result<(Vec<Vec<f64>>, FailedDraws)> {
    draw_elements(model, backend, plan, &vec![None; plan.outputs.len()])
}

/// The same, with only the listed elements of each output that has a list.
pub(crate) fn draw_elements(
    model: &ErasedModel,
    backend: Backend,
    plan: &Plan,
    elements: &[Option<&[usize]>],
) -> Result<(Vec<Vec<f64>>, FailedDraws)> {
    let size = |(&v, elements): (&usize, &Option<&[usize]>)| elements.map_or(plan.bound.size(v), <[usize]>::len);
    let sizes: Vec<usize> = plan.outputs.iter().zip(elements).map(size).collect();
    let mut arrays = allocate(plan, &sizes)?;
    let mut engines = open(model, backend, plan)?;
    let length = engines[0].draw_span();

    let mut rests: Vec<&mut [f64]> = arrays.iter_mut().map(Vec::as_mut_slice).collect();
    let mut take = |draws: usize| -> Vec<&mut [f64]> {
        let pairs = rests.iter_mut().zip(&sizes);
        let parts = pairs.filter_map(|(rest, size)| rest.split_off_mut(..draws * size));
        parts.collect()
    };
    let mut tasks = Vec::new();
    let mut spans = plan.spans(length).peekable();
    for (position, chain) in plan.chains.iter().enumerate() {
        while let Some(span) = spans.next_if(|span| span.chain == position) {
            tasks.push((take(span.draws.len()), span));
        }
        for padding in take(plan.draws - chain.draws) {
            padding.fill(f64::NAN);
        }
    }

    let results = workers::share(&mut engines, tasks.into_iter(), |engine, (mut rows, span)| {
        match elements.iter().all(Option::is_none) {
            true => engine.draw(&span, &mut rows),
            false => draw_and_pick(&mut **engine, &span, elements, rows),
        }
    });
    let mut failed = FailedDraws::default();
    for result in results {
        failed.merge(result?);
    }
    Ok((arrays, failed))
}

/// Draws a batch at a time, so that the elements that are left out take little memory.
fn draw_and_pick(
    engine: &mut dyn Engine,
    span: &Span,
    elements: &[Option<&[usize]>],
    mut outputs: Vec<&mut [f64]>,
) -> Result<FailedDraws> {
    const VALUES_AT_ONCE: usize = 1 << 20;
    let sizes: Vec<usize> = engine.plan().outputs.iter().map(|&v| engine.plan().bound.size(v)).collect();
    let length = (VALUES_AT_ONCE / sizes.iter().sum::<usize>().max(1)).max(1).next_multiple_of(8);
    let (mut failed, mut buffers) = (FailedDraws::default(), vec![Vec::new(); sizes.len()]);
    for batch in span.split(length) {
        let draws = batch.draws.len();
        buffers.iter_mut().zip(&sizes).for_each(|(buffer, size)| buffer.resize(draws * size, 0.0));
        failed.merge(engine.draw(&batch, &mut buffers.iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>())?);
        for (at, (buffer, &size)) in buffers.iter().zip(&sizes).enumerate() {
            let kept = elements[at].map_or(size, <[usize]>::len);
            let output = outputs[at].split_off_mut(..draws * kept).unwrap_or_default();
            for (place, value) in output.iter_mut().enumerate() {
                let element = elements[at].map_or(place % kept, |elements| elements[place % kept]);
                *value = buffer[place / kept * size + element];
            }
        }
    }
    Ok(failed)
}

/// Each output's summaries. Spans are merged in their order, whichever threads made them.
pub(crate) fn summarise_all(model: &ErasedModel, backend: Backend, plan: &Plan) -> Result<(Vec<Moments>, FailedDraws)> {
    let empty = || -> Vec<Moments> {
        let of = |&v: &usize| Moments::new(plan.bound.size(v), plan.bound.info.is_circular(v));
        plan.outputs.iter().map(of).collect()
    };
    let mut engines = open(model, backend, plan)?;
    let mut spans = plan.spans(engines[0].summary_span()).peekable();
    let (mut totals, mut failed) = (empty(), FailedDraws::default());
    let mut parts: Vec<_> = engines.iter().map(|_| empty()).collect();
    while spans.peek().is_some() {
        let wave = parts.iter_mut().zip(&mut spans);
        let results = workers::share(&mut engines, wave, |engine, (part, span)| {
            part.iter_mut().for_each(Moments::clear);
            engine.summarise(&span, part)
        });
        for (result, part) in results.into_iter().zip(&parts) {
            failed.merge(result?);
            (totals.iter_mut().zip(part)).for_each(|(total, part)| total.merge(part));
        }
    }
    Ok((totals, failed))
}

fn open<'a>(model: &ErasedModel, backend: Backend, plan: &'a Plan) -> Result<Vec<Box<dyn Engine + 'a>>> {
    let mut engines = vec![open_engine(model, backend, plan)?];
    // Each engine holds a batch of draws, which should stay a small share of them all.
    const DRAWS_PER_ENGINE: usize = 64;
    let useful = plan.total_draws() / DRAWS_PER_ENGINE;
    for _ in 1..engines[0].concurrency().min(useful) {
        engines.push(open_engine(model, backend, plan)?);
    }
    Ok(engines)
}

fn allocate(plan: &Plan, sizes: &[usize]) -> Result<Vec<Vec<f64>>> {
    let rows = plan.chains.len() as f64 * plan.draws as f64;
    let bytes = 8.0 * rows * sizes.iter().sum::<usize>().max(1) as f64;
    let remedies = "Ask for fewer draws or fewer `.variables([..])`, or call `.summarise()` in \
                    place of `.run()`.";
    memory::require(bytes, "the draws", remedies)?;
    let array = |size: &usize| memory::for_draws(plan.chains.len() * plan.draws * size);
    sizes.iter().map(array).collect()
}
