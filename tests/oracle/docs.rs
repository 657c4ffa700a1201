//! Keeps docs/distributions.md true.

use std::collections::BTreeSet;

const PAGE: &str = include_str!("../../docs/distributions.md");

/// The extreme cases that the page admits to missing, each a bullet in code quotes.
pub fn listed_misses() -> impl Iterator<Item = String> {
    let (_, rest) = PAGE.split_once("Extreme cases that miss").unwrap();
    let lines = rest.lines().take_while(|line| !line.starts_with('#'));
    lines.filter_map(|line| Some(line.strip_prefix("- `")?.split('`').next()?.to_owned()))
}

fn library() -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/ppl-compiler/library");
    let files = std::fs::read_dir(folder).unwrap();
    files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

/// The table's call, transform, draws and log CDF columns for one library item.
fn columns(item: &str) -> [String; 4] {
    let (header, body) = item.split_once(" {\n").unwrap();
    let (body, _) = body.split_once("\n}").unwrap();
    let (call, result) = header.split_once(") -> ").unwrap();
    let (name, arguments) = call.split_once('(').unwrap();
    let name = name.split('<').next().unwrap();
    let arguments = arguments.split(", ").map(|a| a.split(':').next().unwrap());
    let call = format!("`{name}({})`", arguments.collect::<Vec<_>>().join(", "));
    let mut lines = body.lines();
    let support = lines.find_map(|line| line.trim().strip_prefix("support ")?.strip_suffix(';'));
    let transform = match support {
        _ if result.contains("i64") || result.contains("Idx") => "discrete".to_owned(),
        _ if !result.contains("f64") => "inherited".to_owned(),
        None => "none".to_owned(),
        Some(range) if range.ends_with("..") => "log".to_owned(),
        Some(range) if range.contains("..") => "interval".to_owned(),
        Some(named) => named.replace('_', " "),
    };
    let has = |function| if body.contains(function) { "yes" } else { "no" }.to_owned();
    [call, transform, has("fn draw("), has("fn logcdf(")]
}

#[test]
fn the_table_lists_exactly_the_library() {
    let defined: BTreeSet<_> = library().split("\npub distribution ").skip(1).map(columns).collect();
    let rows = PAGE.lines().skip_while(|line| !line.starts_with("| Distribution"));
    let listed: BTreeSet<_> = (rows.skip(2).take_while(|line| !line.is_empty()))
        .map(|line| [1, 3, 4, 5].map(|at| line.split('|').nth(at).unwrap().trim().to_owned()))
        .collect();
    let differences: Vec<_> = defined.symmetric_difference(&listed).collect();
    assert!(differences.is_empty(), "{differences:#?}");
}
