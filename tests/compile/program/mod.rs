//! The fixed part of a generated program: it holds each model to its reference on random inputs.

mod dual;

pub use dual::{Array, *};
use ppl::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

pub const J: usize = 5;
pub const K: usize = 3;

/// Nothing, less than a vector, whole vectors, and every kind of tail.
const LENGTHS: [usize; 14] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 35];
const ROWS_OF_DRAWS: usize = 6;

pub struct Case {
    pub text: &'static str,
    pub bind: fn(&Inputs) -> ppl::Result<Erased>,
    pub reference: fn(Values) -> Dual,
}

pub struct Erased {
    density: Density,
    draws: Box<dyn Fn(Backend) -> ppl::Result<Trace>>,
}

pub fn erase(model: impl Model + 'static) -> Erased {
    let density = model.density();
    let draws = move |backend| model.prior_predictive().ignore_potentials().draws(11).seed(1).backend(backend).run();
    Erased { density, draws: Box::new(draws) }
}

#[derive(Debug)]
pub struct Inputs {
    pub x: Vec<f64>,
    pub g: Vec<usize>,
    pub m: Vec<[f64; K]>,
    pub flag: Vec<bool>,
    pub y: Vec<f64>,
    position: Vec<f64>,
}

/// The names that a reference function can use.
pub struct Values<'a> {
    pub N: usize,
    pub x: Array,
    pub g: &'a [usize],
    pub m: &'a [Array],
    pub flag: &'a [bool],
    pub y: Array,
    pub a: Dual,
    pub b: Dual,
    pub w: Array,
    pub u: Array,
    pub v: Array,
}

/// Data has zeros, to put infinities in untaken branches, and repeats, so that rows merge.
fn inputs(rows: usize) -> impl Strategy<Value = Inputs> {
    let number = || -1.5..1.5;
    let x = prop_oneof![3 => number(), 1 => Just(0.0), 1 => Just(0.5)];
    let data = (vec(x, rows), vec(0..J, rows), vec([number(), number(), number()], rows), vec(any::<bool>(), rows), vec(number(), rows));
    (data, vec(number(), 2 + K + J + rows)).prop_map(|((x, g, m, flag, y), position)| Inputs { x, g, m, flag, y, position })
}

/// The reference's value, and its slope along one coordinate.
fn along(case: &Case, inputs: &Inputs, coordinate: usize) -> Dual {
    let latent = |at: usize| dual(inputs.position[at], f64::from(at == coordinate));
    let fixed = |data: &[f64]| Array::of(data.iter().copied().map(real));
    let prior = sum(0..inputs.position.len(), |at| Normal(real(0.0), real(1.0)).logp(latent(at)));
    prior + (case.reference)(Values {
        N: inputs.x.len(),
        x: fixed(&inputs.x),
        g: &inputs.g,
        m: &inputs.m.iter().map(|row| fixed(row)).collect::<Vec<_>>(),
        flag: &inputs.flag,
        y: fixed(&inputs.y),
        a: latent(0),
        b: latent(1),
        w: array(2..2 + K, latent),
        u: array(2 + K..2 + K + J, latent),
        v: array(2 + K + J..inputs.position.len(), latent),
    })
}

/// Returns whether the reference was smooth enough at `inputs` to compare with.
fn compare(case: &Case, inputs: &Inputs) -> Result<bool, String> {
    LARGEST.set(1.0);
    ON_A_KINK.set(false);
    let duals: Vec<Dual> = (0..inputs.position.len()).map(|at| along(case, inputs, at)).collect();
    if ON_A_KINK.get() || LARGEST.get() > 1e5 {
        return Ok(false);
    }
    let reference: Vec<f64> = duals.iter().map(|dual| dual.slope).chain([duals[0].value]).collect();
    let Erased { density, draws } = (case.bind)(inputs).map_err(|error| error.to_string())?;
    let evaluate = |backend, gradient| {
        let mut slopes = vec![f64::NAN; duals.len()];
        let logp = density.clone().backend(backend).gradient(gradient).logp_grad(&inputs.position, &mut slopes);
        [slopes, vec![logp]].concat()
    };
    let scalar = evaluate(Backend::Scalar, Gradient::Reverse);
    for (what, found, expected) in [
        ("forward mode", &evaluate(Backend::Scalar, Gradient::Forward), &reference),
        ("the scalar backend", &scalar, &reference),
        ("the default backend", &evaluate(Backend::default(), Gradient::Reverse), &scalar),
    ] {
        if !found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= 1e-10 * LARGEST.get()) {
            return Err(format!("the slopes and value of {what} are\n{found:?}, not\n{expected:?}"));
        }
    }
    if inputs.x.len() == ROWS_OF_DRAWS {
        compare_draws(&draws).map_err(|error| error.to_string())?;
    }
    Ok(true)
}

/// Forward sampling has a draw in each lane, where the density has a row.
fn compare_draws(draws: &dyn Fn(Backend) -> ppl::Result<Trace>) -> Result<(), Box<dyn std::error::Error>> {
    let (scalar, default) = (draws(Backend::Scalar)?, draws(Backend::default())?);
    for group in scalar.groups().iter().filter(|group| group.name().starts_with("prior")) {
        for name in group.variables() {
            let (expected, found) = (group.get(name)?.to_f64(), default.get(group.name(), name)?.to_f64());
            if !found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() <= 1e-8 * expected.abs().max(1.0)) {
                return Err(format!("the draws of {name} are\n{found:?}, not\n{expected:?}").into());
            }
        }
    }
    Ok(())
}

pub fn check(cases: &[Case]) {
    let mut runner = TestRunner::deterministic();
    let (mut compared, mut failures) = (0, 0);
    for (number, case) in cases.iter().enumerate() {
        for rows in LENGTHS {
            let inputs = inputs(rows).new_tree(&mut runner).unwrap().current();
            match compare(case, &inputs) {
                Ok(smooth) => compared += usize::from(smooth),
                Err(message) => {
                    eprintln!("model {number}, with {rows} rows:\n{}{inputs:?}\n{message}\n", case.text);
                    failures += 1;
                    break;
                }
            }
        }
    }
    assert_eq!(failures, 0, "some models disagree with their references");
    assert!(4 * compared > 3 * cases.len() * LENGTHS.len(), "only {compared} inputs were fit to compare");
}
