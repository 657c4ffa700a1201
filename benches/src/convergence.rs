//! Judges whether a fit is good, apart from the verdict that ppl gives it.

use ppl::{Result, Trace};

const LARGEST_R_HAT: f64 = 1.01;
const DIVERGING_SHARE: f64 = 0.005;
/// A chain cut shorter than this says too little about where it is.
const LEAST_DRAWS: usize = 100;
/// How far below the bulk a stranded chain's highest log density lies.
const STRANDED_GAP: f64 = 20.0;

/// What one fit shows.
pub struct Assessment {
    /// Why it is not good, stranded chains apart.
    pub faults: Vec<String>,
    /// How many kept draws diverged.
    pub divergences: usize,
    /// Each chain that made enough draws to be judged.
    pub spans: Vec<Span>,
}

/// The log densities that a chain visited after warm-up.
pub struct Span {
    /// The chain's number.
    pub chain: usize,
    /// The lowest.
    pub lowest: f64,
    /// The highest.
    pub highest: f64,
}

impl Span {
    fn moved(&self) -> bool {
        self.lowest < self.highest
    }
}

impl Assessment {
    /// Judges completeness, R-hat and divergences.
    pub fn of(fit: &Trace) -> Result<Self> {
        let mut faults = Vec::new();
        if !fit.is_complete() {
            faults.push("it did not finish in time".to_owned());
        }
        let draws: usize = fit.chains().iter().map(|chain| chain.draws).sum();
        if draws == 0 {
            return Ok(Self { faults, divergences: 0, spans: Vec::new() });
        }

        let summary = fit.summary();
        if let Some(row) = summary.rows().iter().find(|row| row.stuck || row.mean.is_nan()) {
            faults.push(format!("{} is {}", row.name, if row.stuck { "stuck" } else { "NaN" }));
        }
        // What is constant by construction has an R-hat of NaN, and so passes.
        let high = summary.rows().iter().filter(|row| row.r_hat > LARGEST_R_HAT);
        if let Some(row) = high.max_by(|a, b| a.r_hat.total_cmp(&b.r_hat)) {
            faults.push(format!("R-hat of {} is {:.3}", row.name, row.r_hat));
        }

        let divergences = fit.sample_stats("diverging")?.to_bool().into_iter().filter(|&diverged| diverged).count();
        let share = divergences as f64 / draws as f64;
        if share >= DIVERGING_SHARE {
            faults.push(format!("{:.1}% of draws diverged", 100.0 * share));
        }

        let lp = fit.sample_stats("lp")?;
        let (values, longest) = (lp.to_f64(), lp.shape()[1]);
        let judged = fit.chains().iter().zip(values.chunks(longest)).filter(|(chain, _)| chain.draws >= LEAST_DRAWS);
        let spans = judged.map(|(chain, lp)| Span {
            chain: chain.number,
            lowest: lp[..chain.draws].iter().copied().fold(f64::INFINITY, f64::min),
            highest: lp[..chain.draws].iter().copied().fold(f64::NEG_INFINITY, f64::max),
        });
        Ok(Self { faults, divergences, spans: spans.collect() })
    }

    /// The highest log density that some moving chain never fell below. The greatest of these over
    /// several seeds locates the bulk, even for a seed that strands all its chains.
    pub fn floor(&self) -> f64 {
        self.spans.iter().filter(|span| span.moved()).map(|span| span.lowest).fold(f64::NEG_INFINITY, f64::max)
    }

    /// The chains that never moved, or never came near a bulk whose log density starts at `floor`.
    pub fn stranded(&self, floor: f64) -> impl Iterator<Item = &Span> {
        self.spans.iter().filter(move |span| !span.moved() || span.highest < floor - STRANDED_GAP)
    }
}
