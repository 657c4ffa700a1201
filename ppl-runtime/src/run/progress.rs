//! What a run says on standard error while it works.

use std::io::IsTerminal;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::base::audience::{Audience, ChainProgress};
use crate::base::warnings::say;
use crate::results::trace::groups::Trace;

/// More chains than this share one bar, so that the bars fit on a screen.
const MOST_BARS: usize = 16;

/// A bar is first drawn after this long, and redrawn no more often.
const REDRAW: Duration = Duration::from_millis(100);

/// A run that ends sooner keeps nobody waiting.
const SLOW: Duration = Duration::from_secs(1);

/// One chain's progress bar.
#[derive(Clone)]
pub(crate) struct Bar {
    bar: ProgressBar,
    shared: bool,
    tune: usize,
    total: usize,
    shown: usize,
    next_redraw: Instant,
    /// Who is told in its place, and the number of the chain.
    audience: Option<(Arc<Audience>, usize)>,
}

/// A bar for each chain; none unless standard error is a terminal or there is an audience.
pub(super) fn bars(numbers: &[usize], tune: usize, draws: usize) -> Vec<Bar> {
    let audience = Audience::current();
    if audience.is_none() && !std::io::stderr().is_terminal() {
        return Vec::new();
    }
    let (all, total) = (MultiProgress::new(), tune + draws);
    let add = |name: String, length: usize| {
        if audience.is_some() {
            return ProgressBar::hidden();
        }
        let template = "{prefix:>9} [{bar:24}] {pos}/{len}, {eta} left  {wide_msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(length as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix(name)
            .with_finish(ProgressFinish::AndClear);
        all.add(bar)
    };
    let count = numbers.len();
    let shared = (count > MOST_BARS).then(|| add(format!("{count} chains"), count.saturating_mul(total)));
    if let Some(audience) = &audience {
        let unstarted = ChainProgress { done: 0, total, tune, divergences: 0 };
        numbers.iter().for_each(|&number| audience.watch(number, unstarted));
    }
    let bar = |&number| Bar {
        bar: shared.clone().unwrap_or_else(|| add(format!("chain {number}"), total)),
        shared: shared.is_some(),
        tune,
        total,
        shown: 0,
        next_redraw: Instant::now() + REDRAW,
        audience: audience.clone().map(|audience| (audience, number)),
    };
    numbers.iter().map(bar).collect()
}

impl Bar {
    pub fn show(&mut self, done: usize, divergences: usize) {
        let now = Instant::now();
        if now < self.next_redraw && (done < self.total || !self.shared && self.shown == 0) {
            return;
        }
        self.next_redraw = now + REDRAW;
        if let Some((audience, number)) = &self.audience {
            audience.watch(*number, ChainProgress { done, total: self.total, tune: self.tune, divergences });
        }
        self.bar.inc(done.saturating_sub(self.shown) as u64);
        self.shown = done;
        if !self.shared {
            self.bar.set_message(match divergences {
                _ if done <= self.tune => "warming up".to_owned(),
                1 => "1 divergence".to_owned(),
                count => format!("{count} divergences"),
            });
        }
    }

    pub fn fail(&self, reason: &str) {
        if !self.shared {
            let first_line = reason.lines().next().unwrap_or_default();
            self.bar.set_message(format!("failed: {first_line}"));
        }
    }
}

/// Says, once in a process, that a run is slow because it was built without optimisation.
#[inline]
pub(crate) fn note_if_slow_and_unoptimised(began: Instant, bar: Option<&Bar>) {
    static NOTE: Once = Once::new();
    if !cfg!(unoptimised) || began.elapsed() < SLOW {
        return;
    }
    let note = || {
        say("note: this build is unoptimised, so sampling is up to a hundred times slower than it could be. \
             Pass --release, or add to Cargo.toml:\n\n    [profile.dev]\n    opt-level = 2\n");
    };
    NOTE.call_once(|| bar.map_or_else(note, |bar| bar.bar.suspend(note)));
}

/// Prints the verdict of a finished run, which includes its warnings, if it is bad.
pub(crate) fn say_verdict(trace: &Trace) {
    let verdict = trace.verdict();
    if !verdict.is_ok() {
        say(&verdict.to_string());
    }
}
