//! Times ppl, and prints Markdown tables. `compare.py` runs it beside the peers.

#[cfg(feature = "blocks")]
mod blocks;
#[cfg(feature = "cuda")]
mod card;
#[cfg(feature = "spellings")]
mod centring;
mod converge;
mod fit;
mod forward;
#[cfg(feature = "faer")]
mod linalg;
mod loo;
mod measure;
mod quick;
mod reading;
mod rebuild;
mod rewrites;
mod scale;
mod simulate;
#[cfg(feature = "spellings")]
mod spellings;
#[cfg(feature = "states")]
mod states;
mod user_crate;

use std::process::ExitCode;

use pico_args::Arguments;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const USAGE: &str = "\
usage: ppl-bench COMMAND [OPTIONS]

With POSTERIORDB naming a posteriordb checkout:
  gradient [MODEL..]    time per gradient on each backend
                        --json: that of the default backend, as compare.py reads it
  fit [MODEL..]         leapfrog steps, time per step, ESS per second and accuracy
                        --seed 1 --chains 4 --tune 1000 --draws 1000 --sampler nuts
                        --diagonal: NUTS with a diagonal metric
                        --json, --save-draws FILE: what compare.py reads
  converge [MODEL..]    on how many seeds a fit at the defaults is good, and why not
                        --seeds 10 --cap 60: the most seconds for one fit
  quick [MODEL..]       optimise, laplace and pathfinder, as JSON that quick.py reads
                        --seed 1
  cores [MODEL..]       four chains on one thread and on two
  rewrites [MODEL..]    time per gradient with each rewrite switched off
  states [MODEL..]      sums by hand beside the compiler's, and how those grow (needs --features states)
                        --fits: whole fits in place of gradients
With nothing else:
  forward [WORKLOAD..]  prior predictive draws per second
                        --seed 1 --draws 4000 --repeats 5 --json
  rows                  one chain of a million-row regression on one thread and on two
  scaling               time per gradient and peak memory, by rows and by parameters
  loo [ROWS..]          time and memory for leave-one-out on 4000 draws of a regression
  read [ROWS..]         time and memory to read and bind ten columns of CSV
  rebuild [MODEL..]     a cold release build, then a rebuild with each model
                        --warm: keep the dependencies from the last run
  blocks                how the building blocks grow with their size (needs --features blocks)
  spellings             six models, each written four ways (needs --features spellings)
  centring              both spellings of a hierarchy, with the sampler's centring on and off (likewise)
  linalg                products, factors and solves beside faer's (needs --features faer)
  card [PART..]         what card.py reads: forward, gradients, chains (needs --features cuda)
                        --chains 1024 --tune 500 --draws 200 --save-draws FILE, with POSTERIORDB

Ten posteriors are always built. The features regressions, hierarchies, latents, series, odes and textbook add more,
reproducers adds cases for `converge` that need no checkout, and all adds them all.

All but `cores` and `rows` use one thread, unless RAYON_NUM_THREADS says otherwise.";

fn main() -> ExitCode {
    match run(Arguments::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(mut arguments: Arguments) -> Result<()> {
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    if cfg!(debug_assertions) {
        eprintln!("This is an unoptimised build, whose times mean nothing: use --release.");
    }
    if std::env::var_os("RAYON_NUM_THREADS").is_none() {
        measure::use_one_thread()?;
    }
    match arguments.subcommand()?.as_deref().unwrap_or_default() {
        "gradient" => fit::gradients(arguments),
        "fit" => fit::fits(arguments),
        "quick" => quick::run(arguments),
        "loo" => loo::run(arguments),
        "converge" => converge::run(arguments),
        "cores" => fit::cores(arguments),
        "rewrites" => rewrites::run(arguments),
        "forward" => forward::run(arguments),
        "rows" => scale::rows_on_two_threads(),
        "scaling" => scale::scaling(),
        "read" => reading::run(arguments),
        "rebuild" => rebuild::run(arguments),
        #[cfg(feature = "blocks")]
        "blocks" => blocks::run(),
        #[cfg(feature = "spellings")]
        "spellings" => spellings::run(),
        #[cfg(feature = "spellings")]
        "centring" => centring::run(),
        #[cfg(feature = "states")]
        "states" => states::run(arguments),
        #[cfg(feature = "faer")]
        "linalg" => linalg::run(),
        #[cfg(feature = "cuda")]
        "card" => card::run(arguments),
        // Peak memory and the thread count belong to a process, so these run as children.
        "probe-rows" => scale::probe_long_chain(),
        "probe-scale" => scale::probe_size(arguments),
        "probe-read" => reading::probe(arguments),
        _ => Err(USAGE.into()),
    }
}

/// The arguments that are left once a command has taken its options, or else the defaults.
fn names(arguments: Arguments, defaults: &[&str]) -> Result<Vec<String>> {
    let names = arguments.finish().into_iter();
    let names: Vec<_> = names.map(|name| name.display().to_string()).collect();
    match names.iter().find(|name| name.starts_with('-')) {
        Some(option) => Err(format!("unknown option {option}\n\n{USAGE}").into()),
        None if names.is_empty() => Ok(defaults.iter().map(|&name| name.to_owned()).collect()),
        None => Ok(names),
    }
}
