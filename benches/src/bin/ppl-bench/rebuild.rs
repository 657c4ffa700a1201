//! Times release builds of a user's crate that holds one model.

use std::fs;
use std::path::Path;
use std::process::Command;

use pico_args::Arguments;
use ppl_benchmarks::posteriors::Posterior;

use crate::Result;
use crate::measure::{table, timed};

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

    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folder = std::env::current_exe()?.with_file_name("rebuild");
    if !keep && folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(folder.join("src"))?;
    let manifest = format!(
        "[package]\nname = \"analysis\"\nedition = \"2024\"\n\n[workspace]\n\n\
         [dependencies]\nppl = {{ path = {checkout:?} }}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::write(folder.join("src/main.rs"), MAIN)?;
    cargo(&folder, &["fetch"])?;

    // Release builds are not incremental, so any edit costs as much as a new model.
    let build = |name: &str, source: &str| -> Result<()> {
        fs::write(folder.join("src/model.rs"), source)?;
        let (built, timing) = timed(|| cargo(&folder, &["build", "--release"]));
        built.map(|()| println!("| {name} | {:.1} |", timing.wall))
    };
    table("release build | seconds");
    let first = if keep { "catching up" } else { "cold" };
    build(&format!("{first}, with eight_schools"), &source("eight_schools")?)?;
    (names.iter().zip(&sources)).try_for_each(|(name, source)| build(name, source))
}

fn cargo(folder: &Path, arguments: &[&str]) -> Result<()> {
    let output = Command::new(env!("CARGO"))
        .args(arguments)
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", folder.join("target"))
        .env("RUSTC_WRAPPER", "")
        .output()?;
    match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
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
