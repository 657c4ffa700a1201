//! Writes a program of random models with discrete latents, each of which is held to enumeration.

use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// A distribution, where `$` is a predictor, and its least and greatest values.
const FAMILIES: [(&str, i64, i64); 6] = [
    ("BernoulliLogit($)", 0, 1),
    ("Bernoulli(inv_logit($))", 0, 1),
    ("Binomial(2, inv_logit($))", 0, 2),
    ("CategoricalLogit(b[..G] * ($))", 0, 1),
    ("OrderedLogistic($, [-0.5, 0.5])", 0, 2),
    ("Binomial(4, inv_logit($))", 0, 4),
];

/// Reads of a latent `@` from a loop over `n in 0..N`, by the latent's axis.
const OF_SCALAR: [&str; 5] = ["@", "(n < @) as f64", "(x[n] + 1.0 >= @) as f64", "(@ <= n + 1) as f64", "(@ * x[n])"];
const OF_ROWS: [&str; 8] = [
    "@[n]",
    "@[n]",
    "@[n]",
    "(if n > 0 { @[n - 1] as f64 } else { 0.5 })",
    "(if n + 1 < N { @[n + 1] as f64 } else { 0.0 })",
    "@[N - 1 - n]",
    "@[0]",
    "sum(@ * x)",
];
const OF_GROUPS: [&str; 5] =
    ["@[g[n]]", "@[g[n]]", "(n < @[g[n]]) as f64", "@[1]", "(if x[n] > 0.0 { @[g[n]] as f64 } else { 1.0 })"];

struct Writer {
    rng: Xoshiro256PlusPlus,
    /// Each latent so far, and its axis: none, `N` or `G`.
    latents: Vec<(String, &'static str)>,
}

impl Writer {
    fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        *options.choose(&mut self.rng).unwrap()
    }

    /// For a statement in a loop over this axis.
    fn predictor(&mut self, axis: &str) -> String {
        let mut text = format!("b[{}]", self.rng.random_range(0..3));
        for (name, own) in self.latents.clone() {
            for _ in 0..self.one_of(&[0, 1, 1, 1, 2]) {
                let read = match (axis, own) {
                    ("N", "") => self.one_of(&OF_SCALAR),
                    ("N", "N") => self.one_of(&OF_ROWS),
                    ("N", _) => self.one_of(&OF_GROUPS),
                    (_, "") => "@",
                    ("G", "G") => "@[n]",
                    _ => self.one_of(&["@[0]", "sum(@)"]),
                };
                let (operator, scale) = (self.one_of(&["+", "-", "*"]), self.one_of(&["0.4", "b[1]", "b[2]"]));
                text = format!("({text} {operator} {scale} * {})", read.replace('@', &name));
            }
        }
        text
    }

    /// The statements, and the ranges to enumerate.
    fn model(&mut self) -> (String, String) {
        let (mut body, mut ranges) = (String::new(), String::new());
        for number in 0..self.rng.random_range(1..=3) {
            let (name, axis) = (format!("z{number}"), self.one_of(&["", "N", "N", "G"]));
            let (family, least, most) = self.one_of(&FAMILIES[..if axis == "N" { 5 } else { 6 }]);
            let drawn = |predictor: String| family.replace('$', &predictor);
            let own = self.predictor(axis);
            body += &match (axis, self.rng.random_bool(0.4)) {
                ("", _) => format!("{name} ~ {};\n", drawn(own)),
                ("N", true) => {
                    let (first, later) = (drawn("b[0]".to_owned()), drawn(format!("{own} + 0.7 * {name}[n - 1]")));
                    format!("{name}[0] ~ {first};\nfor n in 1..N {{ {name}[n] ~ {later}; }}\n")
                }
                _ => format!("for n in 0..{axis} {{ {name}[n] ~ {}; }}\n", drawn(own)),
            };
            write!(ranges, "({name:?}, {least}..={most}), ").unwrap();
            self.latents.push((name, axis));
        }
        let [mean, spread, weight] = ["N"; 3].map(|axis| self.predictor(axis));
        body += &match self.rng.random_range(0..3) {
            0 => format!("for n in 0..N {{ y[n] ~ Normal({mean}, 1.0 + ({spread}).powi(2)); }}\n"),
            1 => format!("for n in 0..N {{ mean[n] = {mean}; }}\ny ~ Normal(mean, 1.0);\n"),
            _ => format!("for n in 0..N {{ y[n] ~ Normal({mean}, 1.0); }}\ntarget += sum(0..N, |n| sin({weight}));\n"),
        };
        // So that every latent is summed, and none merely drawn.
        for (name, axis) in &self.latents {
            writeln!(body, "target += 0.1 * {};", if axis.is_empty() { name.clone() } else { format!("sum({name})") })
                .unwrap();
        }
        (body, ranges)
    }
}

pub fn program(seed: u64, count: u64) -> String {
    let (mut models, mut calls, root) = (String::new(), String::new(), env!("CARGO_MANIFEST_DIR"));
    for number in 0..count {
        let (body, ranges) =
            Writer { rng: Xoshiro256PlusPlus::seed_from_u64(seed << 32 | number), latents: Vec::new() }.model();
        let header = "<const N: usize, const G: usize>(g: [Idx<G>; N], x: [f64; N], #[observed] y: [f64; N])";
        writeln!(models, "model M{number}{header} {{\nb: [f64; 3] ~ Normal(0.0, 1.0);\n{body}}}").unwrap();
        let bound = format!("M{number}::<3, 2>::new([1, 0, 1], [0.7, -0.4, 1.0], [0.3, 1.4, -0.2])?");
        writeln!(calls, "enumeration::matches_enumeration(&{bound}, &[{ranges}])?;").unwrap();
    }
    let [support, enumeration] =
        ["suite/support.rs", "discrete/enumeration.rs"].map(|file| format!("{root}/tests/{file}"));
    format!(
        "#![allow(deprecated, dead_code, unexpected_cfgs)]\n#[path = {support:?}]\nmod support;\n#[path = {enumeration:?}]\nmod enumeration;\n\
         ppl::model! {{\n{models}}}\nfn main() -> ppl::Result<()> {{\n{calls}Ok(())\n}}\n"
    )
}
