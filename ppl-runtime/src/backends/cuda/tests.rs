//! The device library against the Rust that it mirrors.

use std::collections::BTreeMap;

use ppl_math::{linalg, random, special};

use super::compile::Module;
use super::driver::{Memory, Stream};
use super::teams::Grid;

#[path = "../../../tests/emulator/mod.rs"]
mod emulator;

/// Runs `body` in each thread of `warps` warps. It sees `in`, `out` and its thread's number `id`.
fn run(body: &str, warps: usize, input: &[f64], outputs: usize) -> Vec<f64> {
    run_in(body, Grid::of(warps, 1), input, outputs)
}

fn run_in(body: &str, grid: Grid, input: &[f64], outputs: usize) -> Vec<f64> {
    emulator::provide_card();
    let source = format!(
        "struct Arguments {{ const double *in; double *out; }};
        extern \"C\" __global__ void test(Arguments arguments) {{
            auto [in, out] = arguments;
            i64 id = blockIdx.x * 32 + threadIdx.x;
            {body}
        }}"
    );
    let kernel = Module::load(source).unwrap().kernel(c"test").unwrap();
    let stream = Stream::new().unwrap();
    let (input, output) = (stream.store(input).unwrap(), Memory::new(outputs).unwrap());
    let mut values = vec![0.0; outputs];
    // SAFETY: the arguments match the structure above, and the download waits.
    unsafe { stream.launch(&kernel, grid, &[input.at(0), output.at(0)]).unwrap() };
    stream.download(&output, 0, &mut values).unwrap();
    values
}

fn normals(seed: u64, count: usize) -> Vec<f64> {
    let key = random::key(seed, "test", "normal", 0, 0);
    (0..count as u64).map(|at| random::std_normal(key, at)).collect()
}

fn is_close(found: f64, expected: f64, floor: f64) -> bool {
    let same = found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan());
    same || (expected.is_finite() && (found - expected).abs() <= 1e-11 * expected.abs().max(floor))
}

#[test]
fn samplers_make_the_same_draws_as_on_the_cpu() {
    type Sampler = fn([f64; 2], u64, f64) -> f64;
    let samplers: [(&str, Sampler); 8] = [
        ("std_uniform(key, counter)", |key, counter, _| random::std_uniform(key, counter)),
        ("std_normal(key, counter)", |key, counter, _| random::std_normal(key, counter)),
        ("std_exponential(key, counter)", |key, counter, _| random::std_exponential(key, counter)),
        ("std_gamma(key, counter, x)", random::std_gamma),
        ("ln_std_gamma(key, counter, x)", random::ln_std_gamma),
        ("poisson_draw(key, counter, x)", random::poisson_draw),
        ("binomial_draw(key, counter, x, 0.7)", |key, counter, n| random::binomial_draw(key, counter, n, 0.7)),
        ("von_mises_draw(key, counter, x)", random::von_mises_draw),
    ];
    let arguments = [0.0, 0.001, 0.4, 1.0, 7.0, 40.0, 1e4, 1e12, -1.0, f64::NAN];
    // Enough draws that several normals come from the tail.
    let (threads, stream) = (32 * 5_000, random::Stream::new(1, "test", "x"));
    let [left, right] = stream.words();
    let mut body = format!(
        "auto key = sampler::key_of({{{left}ull, {right}ull}}, 3, id);
        u64 counter = sampler::count(5, id % 7 - 2); double x = in[id % 10];"
    );
    for (place, (call, _)) in samplers.iter().enumerate() {
        body += &format!("out[id * 8 + {place}] = sampler::{call};\n");
    }
    let draws = run(&body, threads / 32, &arguments, 8 * threads);
    assert!(draws.chunks(8).any(|draws| draws[1].abs() > random::TAIL));
    for (id, draws) in draws.chunks(8).enumerate() {
        let (key, counter) = (stream.key(3, id as u64), random::count(5, id as i64 % 7 - 2));
        for ((call, sampler), &found) in samplers.iter().zip(draws) {
            let expected = sampler(key, counter, arguments[id % 10]);
            assert!(is_close(found, expected, 1e-3), "{call} in thread {id}: {found} is not {expected}");
        }
    }
}

type Special = (&'static str, fn(f64, f64, f64) -> f64);

/// Each primitive, called on `a`, `b` and `c` by an expression that is both Rust and C.
fn special_functions() -> Vec<Special> {
    fn log(x: f64) -> f64 {
        x.ln()
    }
    macro_rules! table {
        (|$a:ident, $b:ident, $c:ident| $($name:ident $arguments:tt)+) => {
            vec![$((
                stringify!($name $arguments),
                (|$a, $b, $c| { let _ = ($b, $c); special::$name $arguments }) as fn(f64, f64, f64) -> f64,
            )),+]
        };
    }
    table! { |a, b, c|
        sin(a) cos(a) tan(a) asin(a) acos(a) atan(a) atan2(a, b) sinh(a) cosh(a) tanh(a) powf(a, b)
        cbrt(a) hypot(a, b) round(a) round_ties_even(a) midway(a, b) exp_m1(a) exp_m1_mx(a)
        log1m_exp(a) ln_ratio(a, b, a - b) deviance(a, b, a - b) lgamma(a) digamma(a) trigamma(a)
        lgamma_rest(a) digamma_rest(a) lbeta(a, b) digamma_step(a, b) erf(a) erfc(a) log_ndtr(a)
        log_ndtr_slope(a) mean_excess(a) mills_drop(a, b) ln_scaled_bessel_i0(a)
        ln_scaled_bessel_i0_slope(a) ln_gamma_tail(a, b, log(b), c)
        ln_gamma_tail_by_shape(a, b, log(b), c) ln_gamma_tail_by_ln(a, b, log(b), c)
        ln_beta_tail(a, b, c, log(c)) ln_beta_tail_by_a(a, b, c, log(c))
        ln_beta_tail_by_b(a, b, c, log(c)) ln_beta_tail_by_ln(a, b, c, log(c)) ln_student_cdf(a, b)
        ln_student_cdf_by_nu(a, b) ln_student_cdf_by_z(a, b)
    }
}

fn name_of(call: &str) -> &str {
    call.split('(').next().unwrap().trim()
}

#[test]
fn special_functions_match_the_cpu() {
    let functions = special_functions();
    let mut points = BTreeMap::<&str, Vec<[f64; 3]>>::new();
    for line in include_str!("../../../../ppl-math/src/special/reference.txt").lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let numbers: Vec<f64> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
        points.entry(name).or_default().push([0, 1, 2].map(|at| numbers[at.min(numbers.len() - 1)]));
    }
    let grid = [f64::NAN, f64::INFINITY, -31.5, -0.3, 0.0, 0.6, 2.5, 7.0, 150.0];
    let (mut body, mut cases) =
        (String::from("double a = in[4 * id + 1], b = in[4 * id + 2], c = in[4 * id + 3];"), Vec::new());
    for (number, (call, _)) in functions.iter().enumerate() {
        body += &format!("if (in[4 * id] == {number}) out[id] = special::{call};\n");
        let plain = grid.iter().flat_map(|&a| grid.map(|b| [a, b, 0.7]));
        let hard = points.remove(name_of(call)).unwrap_or_default();
        cases.extend(plain.chain(hard).map(|[a, b, c]| [number as f64, a, b, c]));
    }
    cases.resize(cases.len().next_multiple_of(32), [0.0; 4]);
    let values = run(&body, cases.len() / 32, cases.as_flattened(), cases.len());
    let mut misses = Vec::new();
    for (&[number, a, b, c], found) in cases.iter().zip(values) {
        let (call, function) = functions[number as usize];
        let (expected, floor) =
            (function(a, b, c), if matches!(name_of(call), "lgamma" | "lbeta") { 0.1 } else { 1e-290 });
        if !is_close(found, expected, floor) {
            misses.push(format!("{call} at {a}, {b}, {c}: {found:e}, not {expected:e}"));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn every_primitive_of_the_library_is_ported() {
    let ported: Vec<_> = special_functions().iter().map(|(call, _)| name_of(call)).collect();
    let library = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../ppl-compiler/library"));
    for file in library.unwrap() {
        for line in std::fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            if let Some(declaration) = line.trim_start_matches("pub ").strip_prefix("primitive ") {
                let name = name_of(declaration);
                // `power` is printed as CUDA's own `pow`.
                assert!(name == "power" || ported.contains(&name), "add `{name}` to special.cuh and to the table here");
            }
        }
    }
}

#[test]
fn linear_algebra_matches_the_cpu_in_teams_of_every_kind() {
    const N: usize = 37;
    const SIZE: usize = N * N;
    const ROOM: usize = SIZE + 2 * N;
    type Operation = fn(&[f64], &[f64], &mut [f64], &mut [f64]);
    let operations: [(&str, usize, Operation); 12] = [
        ("transpose<Team>(n, 3, b, x)", 3 * N, |_, b, x, _| linalg::transpose::<_, false>(0.0, N, 3, b, x)),
        ("eigh<Team>(n, a, x, work)", ROOM, |a, _, x, _| linalg::eigh(0.0, N, a, x)),
        ("matrix_exp<Team>(n, b, x, work)", SIZE, |_, b, x, work| linalg::matrix_exp::<_, false>(0.0, N, b, x, work)),
        ("matrix_exp_adjoint<Team>(n, b, a, x, work)", SIZE, |a, b, x, work| {
            linalg::matrix_exp_adjoint::<_, false>(0.0, N, b, a, x, work)
        }),
        ("cholesky<Team>(n, a, x)", SIZE, |a, _, x, _| linalg::cholesky::<_, false>(0.0, N, a, x)),
        ("cholesky_adjoint<Team>(n, a, b, x, work)", SIZE, |a, b, x, work| {
            linalg::cholesky_adjoint::<_, false>(0.0, N, a, b, x, work)
        }),
        ("solve_lower<Team>(n, 3, a, b, x)", 3 * N, |a, b, x, _| linalg::solve_lower::<_, false>(0.0, N, 3, a, b, x)),
        ("solve_lower_transposed<Team>(n, 3, a, b, x)", 3 * N, |a, b, x, _| {
            linalg::solve_lower_transposed::<_, false>(0.0, N, 3, a, b, x)
        }),
        ("solve<Team>(n, 3, b, a, x, work)", 3 * N, |a, b, x, work| {
            linalg::solve::<_, false>(0.0, N, 3, b, a, x, work)
        }),
        ("log_det<Team>(n, b, x, work)", 1, |_, b, x, work| linalg::log_det::<_, false>(0.0, N, b, x, work)),
        ("matmul<Team>(n, 5, 3, a, b, x)", 3 * N, |a, b, x, _| linalg::matmul::<_, false>(0.0, N, 5, 3, a, b, x)),
        ("sort<Team>(n, b, x)", N, |_, b, x, _| linalg::sort(0.0, N, b, x)),
    ];
    let toeplitz = (0..SIZE).map(|at| 0.6f64.powi((at / N).abs_diff(at % N) as i32));
    let sound = [toeplitz.collect(), normals(1, SIZE)].concat();
    let mut broken = sound.clone();
    (broken[0], broken[SIZE]) = (0.0, f64::NAN);
    let program = |team: &str, extent: i64| {
        let mut body = format!(
            "typedef {team} Team; if (threadIdx.y * 32 + id >= Team::size()) return; i64 n = {extent}ll;
            Input<{SIZE}> a = {{in}}, b = {{in + {SIZE}}}; Output<{ROOM}, 1> x;
            Output<12 * {SIZE}, 1> work = {{out + 12 * {ROOM}}};"
        );
        for (place, (call, ..)) in operations.iter().enumerate() {
            body += &format!("x.start = out + {place} * {ROOM}; linalg::{call};\n");
        }
        body
    };
    // Extents that the arrays do not hold, one of them with a square that wraps round to 0.
    for extent in [-1, 1 << 32] {
        assert!(run(&program("Warp", extent), 1, &sound, 24 * ROOM)[..12 * ROOM].iter().all(|x| x.is_nan()));
    }
    for (team, warps) in [("Solo", 1), ("Warp", 1), ("Threads<1, 3>", 3)] {
        let body = program(team, N as i64);
        for input in [&sound, &broken] {
            let results = run_in(&body, Grid::of(1, warps), input, 24 * ROOM);
            for ((call, size, operation), found) in operations.iter().zip(results.chunks(ROOM)) {
                let mut expected = vec![0.0; *size];
                operation(&input[..SIZE], &input[SIZE..], &mut expected, &mut vec![0.0; 12 * SIZE]);
                let agrees = found.iter().zip(expected).all(|(&found, expected)| is_close(found, expected, 10.0));
                assert!(agrees, "{call} for {team}");
            }
        }
    }
}

#[test]
fn too_much_memory_and_bad_code_are_errors() {
    emulator::provide_card();
    let message = Memory::new(1 << 50).err().unwrap().to_string();
    assert!(message.contains("ran out of memory while allocating 9007199.255 GB"), "{message}");
    let message = Module::load("nonsense".into()).err().unwrap().to_string();
    assert!(message.contains("could not compile") && message.contains("nonsense"), "{message}");
}
