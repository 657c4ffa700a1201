//! Times each posterior's gradient with one rewrite at a time switched off.

use pico_args::Arguments;
use ppl_benchmarks::Posteriordb;
use ppl_benchmarks::posteriors::Posterior;

use crate::Result;
use crate::fit::chosen;
use crate::measure::table;
use crate::user_crate::UserCrate;

/// These may act without a line in `explain()`.
const ALWAYS_TRIED: [&str; 5] = ["fuse", "hoist", "logs", "nests", "precompute"];

/// It does not change the density's code.
const NEVER_TRIED: &str = "centring";

/// It shows only where several gradients are asked for at once.
const OF_BATCHES: &str = "lanes";

pub fn run(arguments: Arguments) -> Result<()> {
    let (posteriors, database) = (chosen(arguments)?, Posteriordb::from_env()?);
    let analysis = UserCrate::new("rewrites", &[("ppl", ""), ("ppl-benchmarks", "benches")], true)?;
    table("model | time without each rewrite, over the time with all");
    for posterior in posteriors {
        let explanation = (posterior.bind)(&database.data(posterior)?)?.explanation();
        let rewrites = rewrites_in(&explanation);
        analysis.write("all", posterior.source)?;
        for rewrite in &rewrites {
            let attributed = format!("#[without({rewrite})] pub model ");
            analysis.write(rewrite, &posterior.source.replace("pub model ", &attributed))?;
        }
        analysis.write("main", &program(posterior, &rewrites))?;
        let [alone, batched]: [Vec<f64>; 2] = serde_json::from_slice(&analysis.cargo(&["run", "--release"])?)?;
        let mut ratios = Vec::from_iter(rewrites.iter().zip(1..).map(|(&rewrite, at)| {
            let times = if rewrite == OF_BATCHES { &batched } else { &alone };
            (times[at] / times[0], rewrite)
        }));
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ratios = Vec::from_iter(ratios.iter().map(|(ratio, rewrite)| format!("{rewrite} {ratio:.2}")));
        println!("| {} | {} |", posterior.name, ratios.join(", "));
    }
    Ok(())
}

fn rewrites_in(explanation: &str) -> Vec<&str> {
    let lines = explanation.lines().skip(1).map_while(|line| line.strip_prefix("  "));
    let named = lines.filter_map(|line| Some(line.split_once(':')?.0)).filter(|&name| name != NEVER_TRIED);
    let mut rewrites = Vec::from_iter(named.chain(ALWAYS_TRIED));
    rewrites.sort_unstable();
    rewrites.dedup();
    rewrites
}

/// A program that prints the times of the model as it is and of each variant, alone and in batches.
fn program(posterior: &Posterior, rewrites: &[&str]) -> String {
    let modules = || ["all"].iter().chain(rewrites);
    let declarations = String::from_iter(modules().map(|module| format!("mod {module};\n")));
    let densities = String::from_iter(modules().map(|module| format!("{module}::bind(&data)?.density(), ")));
    let (id, has_batches) = (posterior.id, rewrites.contains(&OF_BATCHES));
    format!(
        r#"{declarations}
        use ppl::prelude::*;
        use ppl_benchmarks::timing::{{batch_times, gradient_times}};

        fn main() -> ppl::Result<()> {{
            let data = ppl_benchmarks::Posteriordb::from_env()?.data_by_id({id:?})?;
            let mut densities = [{densities}];
            let batched = if {has_batches} {{ batch_times(&mut densities)? }} else {{ Vec::new() }};
            println!("{{:?}}", [gradient_times(&mut densities)?, batched]);
            Ok(())
        }}"#
    )
}
