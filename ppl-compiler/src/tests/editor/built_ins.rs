//! The list in which editors find the built-ins is made from their definitions.

use crate::syntax::library::{BUILT_IN_METHODS, DECLARATIONS, INTRINSICS, SOURCES};
use crate::tests::errors;

const HEADING: &str = "\
//! The built-ins of the model language, for editors. To rustc this module is empty.
//!
//! Do not edit it: `UPDATE_EXPECT=1 cargo test -p ppl-compiler` makes it from the definitions in `ppl-compiler/library`.

ppl_macros::__built_ins! {";

/// The documentation and the header of each public item.
fn declarations(source: &str) -> String {
    let (mut list, mut docs) = (String::new(), String::new());
    for line in source.lines() {
        if line.starts_with("///") {
            docs += &format!("    {line}\n");
        } else if let Some((keyword, rest)) = line.strip_prefix("pub ").and_then(|line| line.split_once(' ')) {
            assert!(!docs.is_empty(), "this needs a `///` line for editors to show: {line}");
            let header = [" {", " = "].iter().fold(rest, |rest, end| rest.split(end).next().unwrap());
            let header = header.trim_end_matches(';');
            let declaration = match keyword {
                "primitive" | "random" => {
                    format!("fn {} -> f64", header.replace(',', ": f64,").replace(')', ": f64)").replace("(: f64", "("))
                }
                "intrinsic" | "method" => format!("fn {header}"),
                _ => format!("{keyword} {header}"),
            };
            list += &format!("{}    {declaration};\n", std::mem::take(&mut docs));
        }
    }
    list
}

#[test]
fn the_list_is_up_to_date() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/library")).unwrap();
    let files = Vec::from_iter(
        folder
            .map(|entry| entry.unwrap())
            .map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap())),
    );
    let mut list = HEADING.to_owned();
    for source in [DECLARATIONS].iter().chain(SOURCES) {
        let (name, _) = files.iter().find(|(_, text)| text == source).unwrap();
        let declarations = declarations(source);
        if !declarations.is_empty() {
            list += &format!("\n    // ppl-compiler/library/{name}\n\n{declarations}");
        }
    }
    expect_test::expect_file!["../../../../src/built_ins.rs"].assert_eq(&(list + "}\n"));
}

#[test]
fn the_compiler_knows_each_one_that_is_only_declared() {
    let is_unknown = |call: String| {
        let errors = errors(&format!("model M(x: f64) {{ y = {call}; }}"));
        errors.iter().any(|error| error.contains("unknown function"))
    };
    assert!(is_unknown("x.no_such()".to_owned()));
    for name in INTRINSICS.iter().chain(BUILT_IN_METHODS.iter()) {
        assert!(!is_unknown(format!("x.{name}()")), "{name}");
    }
}
