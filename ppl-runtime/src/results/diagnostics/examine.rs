//! Examines a trace for the problems that make up its verdict.

use std::collections::BTreeMap;

use super::causes::{self, transient};
use super::scale::unit_for;
use super::scan::{for_each_draw, statistic};
use super::{convergence, nesting};
use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::results::trace::array::Array;
use crate::results::trace::chain::ChainStatus;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::{FAILED, Freedom, NEAR_CAP};
use crate::results::trace::provenance::{EFFECTIVE_SHARE, PARETO_K};
use crate::results::verdict::{GREATEST_GOOD_K, Problem, ProblemKind, Verdict, chain_list, first_few};

const E_BFMI_LIMIT: f64 = 0.3;

/// The share of draws near the end of a sum is about the mass that lies beyond it. This much is let pass.
const NEAR_CAP_LIMIT: f64 = 0.002;

const OF_CHAINS: [ProblemKind; 5] =
    [ProblemKind::Stuck, ProblemKind::RHat, ProblemKind::Ess, ProblemKind::ShortWarmup, ProblemKind::Stranded];

impl Trace {
    /// Checks the chains, the posterior and the sampler's statistics.
    pub fn verdict(&self) -> Verdict {
        // Work for rayon must not be started from inside `get_or_init`, which may then deadlock.
        let verdict = self.verdict.get().cloned().unwrap_or_else(|| self.examine());
        self.verdict.get_or_init(|| verdict).clone()
    }

    fn examine(&self) -> Verdict {
        let mut problems = unfinished_chains(self);
        let (posterior, stats) = (self.find("posterior"), self.find("sample_stats"));
        let (unmixed, worst) = posterior.map(convergence::problems).unwrap_or_default();
        problems.extend(unmixed);
        if let Some(stats) = stats {
            let is_nested = posterior.and_then(nesting::superchains).is_some();
            let of_sampler =
                [divergences(stats), tree_depth(stats, posterior), energy(stats, is_nested), transient::problem(stats)];
            let of_solvers = ppl_abi::SOLVERS.map(|solver| failed_solves(stats, solver));
            for found in
                of_sampler.into_iter().chain(of_solvers).chain(stats.arrays.iter().map(|array| near_cap(stats, array)))
            {
                problems.extend(found.unwrap_or_else(|error| Some(Problem::unreadable(&error))));
            }
        }
        if let Some(posterior) = posterior.filter(|posterior| posterior.attribute(PARETO_K).is_some()) {
            // Such draws are no Markov chain, so the checks of one would only raise false alarms.
            problems.retain(|problem| !OF_CHAINS.contains(&problem.kind));
            problems.extend(poor_approximation(posterior));
        } else if let Some(Err(error)) =
            posterior.map(|posterior| causes::explain(&mut problems, posterior, stats, &worst))
        {
            problems.push(Problem::unreadable(&error));
        }
        let warnings = self.groups.iter().flat_map(Group::warnings);
        problems.extend(warnings.map(|text| Problem::new(ProblemKind::Warning, text.to_owned(), "")));
        // A failed solve ends a trajectory, so it comes before the divergences that it explains.
        problems.arrange_by_key(|problem| match problem.kind {
            ProblemKind::FailedSolves | ProblemKind::PoorApproximation => (ProblemKind::NotANumber, true),
            kind => (kind, false),
        });
        problems.dedup_by(|a, b| a == b || [a.kind, b.kind] == [ProblemKind::Unreadable; 2]);
        Verdict { problems }
    }
}

fn poor_approximation(posterior: &Group) -> Option<Problem> {
    let (pareto_k, share) = (posterior.attribute(PARETO_K)?.as_f64()?, posterior.attribute(EFFECTIVE_SHARE)?.as_f64()?);
    // Pareto k says only that the weights could mend the draws, and those of `laplace` are left as they are.
    let least = if posterior.attribute("sampler") == Some(&"laplace".into()) { 0.5 } else { 0.05 };
    let cause = match pareto_k > GREATEST_GOOD_K {
        true => format!("its Pareto k is {pareto_k:.2}, which is above {GREATEST_GOOD_K}"),
        false if share < least => {
            format!("weighed against the posterior, its draws are worth {:.0}% of their number", 100.0 * share)
        }
        false => return None,
    };
    let advice = "The posterior is far from normal, so these draws are only a rough guide. Use `sample` for an answer.";
    Some(Problem::new(ProblemKind::PoorApproximation, format!("The approximation is poor: {cause}."), advice))
}

fn unfinished_chains(trace: &Trace) -> Vec<Problem> {
    let mut failed: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let mut incomplete = Vec::new();
    let mut seen = std::collections::BTreeSet::new();
    for chain in trace.chains().iter().chain(trace.groups.iter().flat_map(Group::chains)) {
        match &chain.status {
            ChainStatus::Complete => {}
            _ if !seen.insert(chain.number) => {}
            ChainStatus::Incomplete => incomplete.push(chain),
            ChainStatus::Failed(cause) => failed.entry(cause).or_default().push(chain.number),
        }
    }
    let failures = failed.into_iter().map(|(cause, chains)| {
        let finding = format!("Failed: {}: {cause}", chain_list(&chains));
        let advice = "The other chains' draws are kept, but they may miss what stopped this one.";
        Problem { chains, ..Problem::new(ProblemKind::FailedChain, finding, advice) }
    });
    let mut problems: Vec<_> = failures.collect();
    if !incomplete.is_empty() {
        let chains: Vec<_> = incomplete.iter().map(|chain| chain.number).collect();
        let draws = first_few(incomplete.iter().map(|chain| chain.draws.to_string()));
        let finding = format!("The run is incomplete: {} stopped after {draws} draws.", chain_list(&chains));
        let advice = "The draws so far are kept. A run that streamed to a store can be resumed.";
        problems.push(Problem { chains, ..Problem::new(ProblemKind::IncompleteChain, finding, advice) });
    }
    problems
}

/// A problem if a flag is ever set. `event` completes "3 of 4000 draws".
fn flagged(stats: &Group, flag: &str, kind: ProblemKind, event: &str, advice: &str) -> Result<Option<Problem>> {
    let Some(array) = statistic(stats, flag) else {
        return Ok(None);
    };
    let (mut count, mut total, mut chains) = (0, 0, Vec::new());
    for (position, chain) in stats.chains().iter().enumerate() {
        let before = count;
        for_each_draw(array, position, chain.draws, |_, value| count += usize::from(value > 0.0))?;
        total += chain.draws;
        chains.extend((count > before).then_some(chain.number));
    }
    let finding = format!("{count} of {total} draws {event}, in {}.", chain_list(&chains));
    Ok((count > 0).then(|| Problem { chains, ..Problem::new(kind, finding, advice) }))
}

fn divergences(stats: &Group) -> Result<Option<Problem>> {
    let advice = "Part of the posterior may be missed. Raise `target_accept`, and look for a jump or a \
                  sharp bend in the density, or a very vague prior.";
    flagged(stats, "diverging", ProblemKind::Divergences, "diverged", advice)
}

fn failed_solves(stats: &Group, solver: &str) -> Result<Option<Problem>> {
    let remedy = match solver {
        "ode" => "If the equations are stiff, use `#[solver(stiff)]`; if not, raise `max_steps`.",
        "root" => "Widen the bracket, if there is a zero outside it.",
        "solve_system" => "Give a better guess, if there is a solution.",
        _ => "Split the range at any singular point, or raise `rtol`.",
    };
    let advice = format!("Such points count as impossible, which cuts the posterior off there. {remedy}");
    let event = format!("met a point where `{solver}` failed");
    flagged(stats, &format!("{solver}{FAILED}"), ProblemKind::FailedSolves, &event, &advice)
}

fn near_cap(stats: &Group, flags: &Array) -> Result<Option<Problem>> {
    let Some(name) = flags.name().strip_prefix(NEAR_CAP).filter(|_| statistic(stats, flags.name()).is_some()) else {
        return Ok(None);
    };
    let (mut count, mut total) = (0, 0);
    for (position, chain) in stats.chains().iter().enumerate() {
        for_each_draw(flags, position, chain.draws, |_, value| count += usize::from(value > 0.0))?;
        total += chain.draws;
    }
    let finding = format!("In {count} of {total} draws, `{name}` is at or near the cap of its `#[sum_to]`.");
    let advice = "The sum leaves out values that the posterior needs, which biases the fit. Raise the cap.";
    let problem = Problem { elements: vec![name.to_owned()], ..Problem::new(ProblemKind::Warning, finding, advice) };
    Ok((count as f64 > NEAR_CAP_LIMIT * total as f64).then_some(problem))
}

fn tree_depth(stats: &Group, posterior: Option<&Group>) -> Result<Option<Problem>> {
    let is_free_angle = |array: &Array| array.layout.circular && array.layout.freedom != Freedom::Derived;
    let may_circle = |posterior: &Group| {
        posterior.attribute("sampler") != Some(&"nuts".into()) && posterior.arrays.iter().any(is_free_angle)
    };
    let advice = if posterior.is_some_and(may_circle) {
        "Trajectories can go round and round a widely spread angle. That costs time, and the draws of \
         an angle that nothing informs are wrong. Use the \"nuts\" sampler."
    } else {
        "This costs time but does not bias the draws. Centre and scale the predictors, tighten vague \
         priors, or allow deeper trees."
    };
    flagged(stats, "reached_max_treedepth", ProblemKind::TreeDepth, "reached the greatest tree depth", advice)
}

/// Among very many short chains some figure is low by chance, so there half of them must be.
fn energy(stats: &Group, is_nested: bool) -> Result<Option<Problem>> {
    let Some(array) = statistic(stats, "energy") else {
        return Ok(None);
    };
    let (mut chains, mut lowest) = (Vec::new(), f64::INFINITY);
    for (position, chain) in stats.chains().iter().enumerate() {
        let mut greatest = 0.0_f64;
        for_each_draw(array, position, chain.draws, |_, energy| greatest = greatest.max(energy.abs()))?;
        let unit = unit_for(0.0, greatest);
        let (mut previous, mut jumps, mut mean, mut spread) = (0.0, 0.0, 0.0, 0.0);
        for_each_draw(array, position, chain.draws, |draw, energy| {
            let energy = energy / unit;
            jumps += if draw > 0 { (energy - previous).powi(2) } else { 0.0 };
            let shift = energy - mean;
            mean += shift / (draw + 1) as f64;
            spread += shift * (energy - mean);
            previous = energy;
        })?;
        if jumps / spread < E_BFMI_LIMIT {
            chains.push(chain.number);
            lowest = lowest.min(jumps / spread);
        }
    }
    let finding = format!("E-BFMI is below {E_BFMI_LIMIT} in {} (as low as {lowest:.3}).", chain_list(&chains));
    let advice = "The sampler is slow to reach the tails. Reparameterise funnels and heavy tails.";
    let most_by_chance = if is_nested { stats.chains().len() / 2 } else { 0 };
    Ok((chains.len() > most_by_chance)
        .then(|| Problem { chains, ..Problem::new(ProblemKind::Energy, finding, advice) }))
}
