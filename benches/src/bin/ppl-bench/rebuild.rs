//! Times release builds of a user's crate that holds one model.

use pico_args::Arguments;
use ppl_benchmarks::posteriors::Posterior;

use crate::Result;
use crate::measure::{table, timed};
use crate::user_crate::UserCrate;

const MAIN: &str = r#"mod model;

use ppl::prelude::*;

fn main() -> ppl::Result<()> {
    let fit = model::bind(&Data::read("data.json")?)?.sample().run()?;
    println!("{}", fit.summary());
    Ok(())
}
"#;

pub fn run(mut arguments: Arguments) -> Result<()> {
    let keep = arguments.contains("--warm");
    let mut all = Posterior::names();
    all.extend(["huge_radon", "200_statements"]);
    let names = crate::names(arguments, &all)?;
    let sources = names.iter().map(|name| source(name));
    let sources = sources.collect::<Result<Vec<_>>>()?;

    let analysis = UserCrate::new("rebuild", &[("ppl", "")], keep)?;
    analysis.write("main", MAIN)?;

    // Release builds are not incremental, so any edit costs as much as a new model.
    let build = |name: &str, source: &str| -> Result<()> {
        analysis.write("model", source)?;
        let (built, timing) = timed(|| analysis.cargo(&["build", "--release"]));
        built.map(|_| println!("| {name} | {:.1} |", timing.wall))
    };
    table("release build | seconds");
    let first = if keep { "catching up" } else { "cold" };
    build(&format!("{first}, with eight_schools"), &source("eight_schools")?)?;
    (names.iter().zip(&sources)).try_for_each(|(name, source)| build(name, source))
}

fn source(name: &str) -> Result<String> {
    Ok(match name {
        "huge_radon" => source("radon")?.replace("<12573, 386>", "<10_000_000, 50_000>"),
        "200_statements" => long_model(),
        _ => Posterior::named(name)?.source.to_owned(),
    })
}

/// Forty regressions of five statements each, with four kinds of likelihood.
fn long_model() -> String {
    let (mut header, mut body) = (String::new(), String::new());
    for at in 0..40 {
        let (element, likelihood) = match at % 4 {
            0 => ("f64", "Normal(mean_#, scale_#)"),
            1 => ("i64", "BernoulliLogit(mean_# / scale_#)"),
            2 => ("f64", "StudentT(4.0, mean_#, scale_#)"),
            _ => ("i64", "PoissonLog(mean_# * scale_#)"),
        };
        let previous = if at == 0 { "0.0".to_owned() } else { format!("level_{}", at - 1) };
        header += &format!("#[observed] y_{at}: [{element}; N], ");
        let statements = format!(
            "level_# ~ Normal({previous}, 1.0);\nslope_# ~ Normal(0.0, 1.0);\n\
             scale_# ~ HalfNormal(1.0);\nlet mean_# = level_# + slope_# * x;\ny_# ~ {likelihood};\n"
        );
        body += &statements.replace('#', &at.to_string());
    }
    format!(
        "use ppl::prelude::*;\n\
         model! {{ pub model Long<const N: usize>(x: [f64; N], {header}) {{\n{body}}} }}\n\
         pub fn bind(data: &Data) -> ppl::Result<Long<DYN>> {{ Long::from_data(data) }}\n"
    )
}
