//! Writes a program of random models, each beside the same function in plain Rust.
//!
//! One text serves as both. Where they must differ it holds `‹in the model¦in Rust›`.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// `$` is any expression. Each form keeps its arguments inside the function's domain.
#[rustfmt::skip]
const FUNCTIONS: [&str; 54] = [
    "sin($)", "cos($)", "atan($)", "tanh($)", "asinh($)", "abs($)", "softplus($)", "inv_logit($)",
    "exp(BOUNDED)", "exp_m1(BOUNDED)", "exp2(BOUNDED)", "sinh(BOUNDED)", "cosh(BOUNDED)",
    "erf(BOUNDED)", "erfc(BOUNDED)", "ndtr(BOUNDED)", "log_ndtr(BOUNDED)",
    "tan(FRACTION)", "asin(FRACTION)", "acos(FRACTION)", "atanh(FRACTION)", "logit(inv_logit(BOUNDED))",
    "sqrt(POSITIVE)", "ln(POSITIVE)", "ln_1p(POSITIVE)", "log2(POSITIVE)", "log10(POSITIVE)",
    "cbrt(POSITIVE)", "recip(POSITIVE)", "lgamma(POSITIVE)", "digamma(POSITIVE)",
    "acosh(#(1.0) + POSITIVE)", "log1m_exp(-POSITIVE)", "ln(exp(BOUNDED))",
    "powi($, 3)", "powi(POSITIVE, -2)", "powf(POSITIVE, BOUNDED)", "lbeta(POSITIVE, POSITIVE)",
    "min($, $)", "max($, $)", "clamp($, #(-0.45), #(0.85))", "hypot($, POSITIVE)", "atan2($, POSITIVE)",
    "log_add_exp($, $)", "xlogy($, POSITIVE)", "xlog1py($, POSITIVE)", "mul_add($, $, $)",
    "(floor($) * $)", "fract($)", "($ % #(0.73))", "copysign($, $)",
    "Normal($, POSITIVE).logp($)", "Cauchy($, POSITIVE).logp($)", "Exponential(POSITIVE).logp(POSITIVE)",
];

/// In each, the branch that is not taken is NaN or infinite for some values of `@`.
const GUARDS: [&str; 8] = [
    "if @ > #(0.01) { let @ = sqrt(@); @ * $ + $ } else { $ }",
    "let root = sqrt(@); if @ > #(0.01) { root * $ } else { $ }",
    "let logs = array(0..J, |j| ln(@ + u[j])); sum(0..J, |j| if @ + u[j] > #(0.01) { logs[j] * $ } else { $ })",
    "if @ > #(0.01) { ln(@) * $ } else { $ }",
    "if @ <= #(0.01) { $ } else { sqrt(@) + $ }",
    "if abs(@) > #(0.01) { $ / @ } else { $ }",
    "if @ < #(0.0) { exp(#(900.0) * @) * $ } else { $ }",
    "if abs(@) < #(0.95) { asin(@) * $ } else { $ }",
];

/// Each has an infinity or a tie on the way, which its reference does without. `x[row]` is often
/// exactly 0, and `pos` is positive.
#[rustfmt::skip]
const EXTREMES: [&str; 20] = [
    "‹powf(pos * abs(x[row]), 0.3 * pos)¦if x[row] == real(0.0) { real(0.0) } else { powf(pos * abs(x[row]), real(0.3) * pos) }›",
    "‹sqrt(pos * x[row] * x[row])¦sqrt(pos) * abs(x[row])›",
    "‹cbrt(pos * abs(x[row]))¦cbrt(pos) * real(x[row].value.abs().cbrt())›",
    "‹hypot(any * x[row], pos * x[row])¦hypot(any, pos) * abs(x[row])›",
    "‹inv_logit(any + pos * ln(abs(x[row])))¦if x[row] == real(0.0) { real(0.0) } else { inv_logit(any + pos * ln(abs(x[row]))) }›",
    "‹exp(any - pos / abs(x[row]))¦if x[row] == real(0.0) { real(0.0) } else { exp(any - pos / abs(x[row])) }›",
    "‹1.0 / (1.0 + pos / abs(x[row]))¦abs(x[row]) / (abs(x[row]) + pos)›",
    "‹log_add_exp(ln(pos * abs(x[row])), any)¦ln(pos * abs(x[row]) + exp(any))›",
    "‹atan(pos / abs(x[row]))¦real(std::f64::consts::FRAC_PI_2) - atan(abs(x[row]) / pos)›",
    "‹sqrt(exp(-4000.0 * pos))¦real(0.0)›",
    "‹1.0 / (1.0 + exp(2000.0 * pos))¦real(0.0)›",
    "‹ln(exp(-2000.0 * pos) * pos) / 2000.0¦ln(pos) / real(2000.0) - pos›",
    "‹ln(1.0 - inv_logit(200.0 * pos)) / 200.0¦-pos›",
    "‹Normal(1e170 * any, 1e170 * pos).logp(1e170 * x[row]) + ln(1e170)¦Normal(any, pos).logp(x[row])›",
    "‹Normal(1e-170 * any, 1e-170 * pos).logp(1e-170 * x[row]) + ln(1e-170)¦Normal(any, pos).logp(x[row])›",
    "‹hypot(1e200 * any, 1e200 * pos) / 1e200¦hypot(any, pos)›",
    "‹max(any * x[row], any * abs(x[row]))¦if x[row] < real(0.0) { abs(any * x[row]) } else { any * x[row] }›",
    "‹max(0..J, |tie| any * pos)¦any * pos›",
    "‹log_sum_exp([any, any, any])¦any + ln(real(3.0))›",
    "‹abs(pos * x[row]) + min(pos * x[row], 0.0)¦pos * max(x[row], real(0.0))›",
];

const AXES: [&str; 4] = ["N", "N", "J", "K"];
const DEEPEST_LOOP: usize = 3;

/// A program that checks `count` models when it is run.
pub fn program(seed: u64, count: usize) -> String {
    let mut generator = Generator {
        random: TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() }),
        scope: Vec::new(),
        names: 0,
        next_function: seed as usize,
        next_extreme: seed as usize,
    };
    let shared = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compile/program/mod.rs");
    let mut program = format!(
        "#![allow(warnings)]\n#[path = {shared:?}]\nmod program;\nuse ppl::prelude::*;\nuse program::{{*, Array}};\n"
    );
    let mut cases = String::new();
    for number in 0..count {
        let body = generator.body();
        // A literal axis is unrolled, and a named one is not.
        let model = if number % 2 == 0 { side(&body, 0).replace('K', "3") } else { side(&body, 0) };
        let (dimension, axis, extent) = if number % 2 == 0 { ("", "3", "") } else { ("const K: usize", "K", "K") };
        let observed = if model.contains("y[row] ~") { "#[observed]" } else { "" };
        let _ = write!(
            program,
            "
model! {{
    model Model{number}<const N: usize, const J: usize, {dimension}>(
        x: [f64; N], g: [Idx<J>; N], m: [[f64; {axis}]; N], flag: [bool; N], {observed} y: [f64; N],
    ) {{
a ~ Normal(0.0, 1.0); b ~ Normal(0.0, 1.0); w: [f64; {axis}] ~ Normal(0.0, 1.0);
u: [f64; J] ~ Normal(0.0, 1.0); v: [f64; N] ~ Normal(0.0, 1.0);
{model}    }}
}}
fn reference{number}(Values {{ N, x, g, m, flag, y, a, b, w, u, v }}: Values) -> Dual {{
let mut target = real(0.0);
{}target
}}
",
            side(&body, 1),
        );
        let bind = format!("|i| Model{number}::<DYN, J, {extent}>::new(&i.x, &i.g, &i.m, &i.flag, &i.y).map(erase)");
        let _ = writeln!(cases, "Case {{ text: {model:?}, bind: {bind}, reference: reference{number} }},");
    }
    program + &format!("fn main() {{ check(&[\n{cases}]); }}\n")
}

/// The model's text (0) or Rust's (1).
fn side(text: &str, which: usize) -> String {
    let text = text.replace('#', ["", "real"][which]);
    let parts = text.split(['‹', '›']).enumerate();
    parts.map(|(at, part)| if at % 2 == 0 { part } else { part.split('¦').nth(which).unwrap() }).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scalar,
    Array(&'static str),
    Index(&'static str),
}

struct Generator {
    random: TestRunner,
    scope: Vec<(String, Kind)>,
    names: usize,
    /// Functions are taken in turn, so that a program holds them all.
    next_function: usize,
    next_extreme: usize,
}

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        (0..count).new_tree(&mut self.random).unwrap().current()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A name in scope, more often a recent one.
    fn named(&mut self, kind: Kind) -> Option<String> {
        let names: Vec<String> =
            self.scope.iter().filter(|entry| entry.1 == kind).map(|entry| entry.0.clone()).collect();
        (!names.is_empty()).then(|| names[self.below(names.len()).max(self.below(names.len()))].clone())
    }

    fn with<T>(&mut self, name: &str, kind: Kind, inside: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.scope.len();
        self.scope.push((name.to_owned(), kind));
        let result = inside(self);
        self.scope.truncate(depth);
        result
    }

    fn loops(&self) -> usize {
        self.scope.iter().filter(|entry| matches!(entry.1, Kind::Index(_))).count()
    }

    /// Puts a new expression in place of each `$`.
    fn fill(&mut self, form: &str, depth: usize) -> String {
        let form = form.replace("BOUNDED", "(#(2.0) * sin($))").replace("FRACTION", "(#(0.9) * sin($))");
        let form = form.replace("POSITIVE", "(#(0.5) + powi($, 2))");
        let mut parts = form.split('$');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| text + &self.scalar(depth) + part)
    }

    fn index(&mut self, axis: &'static str) -> Option<String> {
        let (own, row) = (self.named(Kind::Index(axis)), self.named(Kind::Index("N")));
        match (axis, self.below(8)) {
            ("N", 0) => own.map(|i| format!("N - 1 - {i}")),
            ("N", 1) => own.map(|i| format!("({i} + 1) % N")),
            ("J", 0..=4) => row.map(|i| format!("g[{i}]")).or(own),
            ("K", 0..=1) => Some(self.below(3).to_string()),
            _ => own,
        }
    }

    fn leaf(&mut self) -> String {
        let axis = self.pick(&AXES);
        match (self.below(12), self.index(axis), self.index("N"), self.index("K")) {
            (0, ..) => format!("#({})", self.pick(&["0.0", "1.0", "-1.0", "0.37", "2.0", "-1.21"])),
            (1, _, Some(row), Some(column)) => format!("m[{row}][{column}]"),
            (2, _, Some(row), _) => format!("(#(({row}) as f64) * #(0.11))"),
            (3..=9, Some(index), ..) => format!("{}[{index}]", self.named(Kind::Array(axis)).unwrap()),
            _ => self.named(Kind::Scalar).unwrap(),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        match (self.below(8), self.index("N")) {
            (0 | 1, Some(row)) => format!("flag[{row}]"),
            (2 | 3, Some(row)) => format!("x[{row}] > #(0.0)"),
            (4, _) => format!("({} && {})", self.condition(0), self.condition(0)),
            (5, _) => format!("(!({}) || {})", self.condition(0), self.condition(0)),
            _ => self.fill("$ < $ + #(0.13)", depth),
        }
    }

    fn scalar(&mut self, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf() };
        let (axis, i) = (self.pick(&AXES), self.fresh("i"));
        let forms = if self.loops() < DEEPEST_LOOP { 20 } else { 14 };
        match self.below(forms) {
            0..=5 => {
                let form = self.pick(&["($ + $)", "($ - $)", "($ * $)", "($ * $)", "($ / POSITIVE)", "(-$)"]);
                self.fill(form, depth)
            }
            6..=10 => {
                self.next_function += 1;
                self.fill(FUNCTIONS[self.next_function % FUNCTIONS.len()], depth)
            }
            11 => format!("(if {} {})", self.condition(depth), self.fill("{ $ } else { $ }", depth)),
            12 | 13 => {
                let (name, value, guard) = (self.fresh("t"), self.scalar(depth), self.pick(&GUARDS));
                let guarded = self.with(&name, Kind::Scalar, |own| own.fill(&guard.replace('@', &name), depth));
                format!("({{ let {name} = {value}; {guarded} }})")
            }
            14 | 15 => {
                let start = match (self.below(4), self.named(Kind::Index(axis))) {
                    (0, _) => "1".to_owned(),
                    (1, Some(outer)) => outer,
                    _ => "0".to_owned(),
                };
                let end = match (self.below(3), self.index(axis)) {
                    (0, Some(earlier)) => format!("({earlier})"),
                    _ => axis.to_owned(),
                };
                format!("sum({start}..{end}, |{i}| {})", self.with(&i, Kind::Index(axis), |own| own.scalar(depth)))
            }
            16 => format!("dot({}, {})", self.array(axis, depth), self.array(axis, depth)),
            17 => format!("‹sum¦total›({})", self.array(axis, depth)),
            18 => {
                let (axis, reduction) =
                    (self.pick(&["J", "K"]), self.pick(&["log_sum_exp", "mean", "‹max¦greatest›", "‹min¦least›"]));
                format!("{reduction}({})", self.array(axis, depth))
            }
            _ => {
                let (state, start) = (self.fresh("s"), self.leaf());
                let step = self
                    .with(&state, Kind::Scalar, |own| own.with(&i, Kind::Index(axis), |own| own.step(&state, depth)));
                format!("({{ let mut {state} = {start}; for {i} in 0..{axis} {{ {step} }} {state} }})")
            }
        }
    }

    fn array(&mut self, axis: &'static str, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.named(Kind::Array(axis)).unwrap() };
        match (self.below(9), axis) {
            (0, _) => format!("({} + {})", self.array(axis, depth), self.array(axis, depth)),
            (1, _) => format!("({} * {})", self.scalar(depth), self.array(axis, depth)),
            (2, _) => format!("cumsum({})", self.array(axis, depth)),
            (3, "N") => format!("{}‹[g]¦.gather(g)›", self.array("J", depth)),
            (4, "N") => format!("matvec(m, {})", self.array("K", depth)),
            (3, _) => format!("softmax({})", self.array(axis, depth)),
            (4, "K") => self.fill("array(0..K, |k| [$, $, $][K - 1 - k])", depth),
            _ => {
                let i = self.fresh("i");
                format!("array(0..{axis}, |{i}| {})", self.with(&i, Kind::Index(axis), |own| own.scalar(depth + 1)))
            }
        }
    }

    /// An update of a carried scalar, which stays moderate.
    fn step(&mut self, state: &str, depth: usize) -> String {
        let form = self.pick(&[
            "@ += sin($);",
            "@ = #(0.6) * @ + sin($);",
            "@ = sin(@ * $) + sin($);",
            "if ? { @ = cos($); }",
        ]);
        let form = form.replace('@', state).replace('?', &self.condition(0));
        self.fill(&form, depth)
    }

    fn potential(&mut self) -> String {
        match self.below(4) {
            0 => format!("if {} {}", self.condition(1), self.fill("{ target += $; } else { target -= $; }", 2)),
            1 => self.fill("target += $ * $;", 2),
            _ => self.fill("target += $;", 3),
        }
    }

    /// A term for each row, whose arguments are moderate so that only the form itself is extreme.
    fn extreme(&mut self) -> String {
        self.next_extreme += 1;
        let form = EXTREMES[self.next_extreme % EXTREMES.len()];
        let text = format!("for row in 0..N {{ let any = sin($); let pos = #(1.5) + sin($); target += {form}; }}");
        self.with("row", Kind::Index("N"), |own| own.fill(&text, 1))
    }

    fn statement(&mut self) -> String {
        let (axis, i, name) = (self.pick(&AXES), self.fresh("i"), self.fresh("d"));
        let index = Kind::Index(axis);
        let (text, kind) = match self.below(8) {
            0 => (format!("‹{}¦let ›{name} = {};", self.pick(&["", "", "let "]), self.scalar(3)), Kind::Scalar),
            1 => {
                (format!("‹{}¦let ›{name} = {};", self.pick(&["", "", "let "]), self.array(axis, 2)), Kind::Array(axis))
            }
            2 | 3 => return format!("for {i} in 0..{axis} {{ {} }}", self.with(&i, index, Self::potential)),
            4 => {
                let (start, other) = (self.leaf(), self.fresh("s"));
                let inside = |own: &mut Self| [own.step(&name, 1), own.potential(), own.step(&other, 1)].join(" ");
                let body = self
                    .with(&name, Kind::Scalar, |own| own.with(&other, Kind::Scalar, |own| own.with(&i, index, inside)));
                (
                    format!("let mut {name} = {start}; let mut {other} = b; for {i} in 0..{axis} {{ {body} }}"),
                    Kind::Scalar,
                )
            }
            5 => {
                let (start, k) = (self.array("K", 1), self.fresh("i"));
                let next = format!("{name} = array(0..K, |{k}| #(0.5) * {name}[K - 1 - {k}] + sin($));");
                let inside = |own: &mut Self| own.with(&k, Kind::Index("K"), |own| own.fill(&next, 2));
                let body = self.with(&name, Kind::Array("K"), |own| own.with(&i, index, inside));
                (format!("let mut {name} = {start}; for {i} in 0..{axis} {{ {body} }}"), Kind::Array("K"))
            }
            choice => {
                let (first, rest) = match choice {
                    6 => (format!("{i} == 0"), format!("sin({name}[{i} - 1] * $) + $")),
                    _ => (format!("{i} % 3 == 1"), "$".to_owned()),
                };
                let pieces = format!("if {first} {{ {name}[{i}] = $; }} else {{ {name}[{i}] = {rest}; }}");
                let pieces = self.with(&i, index, |own| own.fill(&pieces, 1));
                let declaration = format!("‹{name}: [f64; {axis}];¦let mut {name} = vec![real(f64::NAN); {axis}];›");
                (
                    format!("{declaration} for {i} in 0..{axis} {{ {pieces} }} ‹¦let {name} = Array::of({name});›"),
                    Kind::Array(axis),
                )
            }
        };
        self.scope.push((name.clone(), kind));
        let value = if kind == Kind::Scalar { name } else { format!("‹sum¦total›({name} * {name})") };
        format!("{text} target += sin(#(0.1) * {value});")
    }

    /// A Normal likelihood, often in a form that collapses.
    fn likelihood(&mut self) -> String {
        let means = [
            "a + b * x[row]",
            "u[g[row]] * b + dot(m[row], w)",
            "a * u[g[row]] * x[row] + sin(b)",
            "$",
            "a * $ + $",
            "if g[row] > 0 { u[g[row] - 1] * x[row] } else { a }",
            "if x[row] > #(9.0) { sqrt(-exp(b)) } else { a * x[row] }",
        ];
        let scales = ["exp(a)", "#(0.7)", "exp(u[g[row]])", "#(0.5) + abs(x[row])", "POSITIVE"];
        let (mean, scale) = (self.pick(&means), self.pick(&scales));
        let form = format!("for row in 0..N {{ ‹y[row] ~ ¦target += ›Normal({mean}, {scale})‹¦.logp(y[row])›; }}");
        self.with("row", Kind::Index("N"), |own| own.fill(&form, 1))
    }

    fn body(&mut self) -> String {
        let arrays = [("x", "N"), ("v", "N"), ("u", "J"), ("w", "K")].map(|(name, axis)| (name, Kind::Array(axis)));
        let given = [("a", Kind::Scalar), ("b", Kind::Scalar)].into_iter().chain(arrays);
        self.scope = given.map(|(name, kind)| (name.to_owned(), kind)).collect();
        let mut statements = vec![self.statement(), self.statement(), self.extreme()];
        statements.push(if self.below(3) > 0 { self.likelihood() } else { self.potential() });
        statements.join("\n") + "\n"
    }
}
