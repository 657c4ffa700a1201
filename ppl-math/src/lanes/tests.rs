//! Every lane type against plain `f64`.

use super::testing::{lanes, normals, on_every_type, panic_of, same, uniforms};
use super::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const AWKWARD: [f64; 24] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
    f64::MAX,
    f64::MIN,
    f64::MIN_POSITIVE,
    5e-324,
    -5e-324,
    1e-310,
    709.78,
    709.79,
    -708.5,
    -745.1,
    -745.2,
    -1.0 + f64::EPSILON,
    -1.0 - f64::EPSILON,
    1e-17,
    std::f64::consts::SQRT_2,
    9007199254740993.0,
    -2.5,
];

fn any_number() -> impl Strategy<Value = f64> {
    prop_oneof![any::<u64>().prop_map(f64::from_bits), -750.0..750.0, -2.0..2.0, proptest::sample::select(&AWKWARD[..]),]
}

fn truths<R: Real>(zero: R, mask: R::Mask) -> Vec<bool> {
    let ones = lanes(R::select(mask, zero.splat(1.0), zero));
    let truths: Vec<_> = ones.iter().map(|&one| one == 1.0).collect();
    assert_eq!(mask.any(), truths.contains(&true));
    assert_eq!(mask.all(), !truths.contains(&false));
    truths
}

fn exact_operations<R: Real>(zero: R, a: &[f64], b: &[f64]) {
    let (x, y) = (zero.build(|lane| a[lane]), zero.build(|lane| b[lane]));
    let table = [3.0, 5.0, 7.0, 9.0];
    macro_rules! agree {
        (|$x:ident, $y:ident| $($expression:expr),+) => {$(
            let vector = { let ($x, $y) = (x, y); $expression };
            for lane in 0..R::WIDTH {
                let scalar = { let ($x, $y) = (a[lane], b[lane]); $expression };
                assert!(same(vector.lane(lane), scalar), "{} at {x:?}, {y:?}", stringify!($expression));
            }
        )+};
    }
    agree!(|x, y| x + y, x - y, x * y, x / y, x.bits_and(y), x.bits_or(y), x.bits_xor(y));
    agree!(|x, y| x.bits_add(y), x.bits_mul_low(y));
    agree!(|x, _y| -x, x.abs(), x.sqrt(), x.floor(), x.bits_swap_halves());
    agree!(|x, _y| x.bits_shl(13), x.bits_shr(13), x.bits_lookup(&table));
    for lane in 0..R::WIDTH {
        let (a, b) = (a[lane], b[lane]);
        assert!(same(x.mul_add(y, x).lane(lane), R::scalar_mul_add(a, b, a)));
        assert_eq!(truths(zero, x.less(y))[lane], a < b);
        assert_eq!(truths(zero, x.less_equal(y))[lane], a <= b);
        assert_eq!(truths(zero, x.equal(y))[lane], a == b);
        assert_eq!(truths(zero, x.less(y) | y.less(x))[lane], a.partial_cmp(&b).is_some_and(|order| order.is_ne()));
        assert_eq!(truths(zero, !x.equal(y) & x.equal(x))[lane], a != b && !a.is_nan());
        assert!(same(R::select(x.less(y), x, y).lane(lane), if a < b { a } else { b }));
    }
}

fn elementary_functions<R: Real>(zero: R, inputs: &[f64]) {
    for at in (0..inputs.len()).step_by(R::WIDTH) {
        let x = zero.build(|lane| inputs[(at + lane) % inputs.len()]);
        let results =
            [("exp", x.exp(), f64::exp as fn(f64) -> f64), ("ln", x.ln(), f64::ln), ("ln_1p", x.ln_1p(), f64::ln_1p)];
        for (name, result, reference) in results {
            for (x, found) in lanes(x).into_iter().zip(lanes(result)) {
                let expected = reference(x);
                let close =
                    expected.is_finite() && expected != 0.0 && found.to_bits().abs_diff(expected.to_bits()) <= 2;
                assert!(close || same(found, expected), "{name}({x:e}) = {found:e}, not {expected:e}, in {zero:?}");
            }
        }
    }
}

fn log_sums<R: Real>(zero: R, terms: &[f64]) {
    // Lane `l` takes all but the last `l` terms, so a broken lane sits beside sound ones.
    let mut sum = LogSum::new(zero);
    for (at, &term) in terms.iter().enumerate() {
        sum.add(zero.splat(term), zero.first_lanes((terms.len() - at) as i64));
    }
    for (lane, found) in lanes(sum.total()).into_iter().enumerate() {
        let logs = terms[..terms.len().saturating_sub(lane)].iter().map(|term| term.ln());
        let (expected, size) = logs.fold((0.0, 1.0), |(sum, size), log| (sum + log, size + log.abs()));
        let close = expected.is_finite() && (found - expected).abs() < 1e-13 * size;
        assert!(close || same(found, expected), "{found} is not {expected}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn operations_match_f64(a in prop::array::uniform8(any_number()), b in prop::array::uniform8(any_number())) {
        on_every_type!(exact_operations, &a, &b);
        on_every_type!(elementary_functions, &a);
    }

    #[test]
    fn log_sum_matches_a_sum_of_logs(terms in prop::collection::vec(any_number(), 0..12)) {
        on_every_type!(log_sums, &terms);
        let positive: Vec<_> = terms.iter().map(|term| term.abs()).collect();
        on_every_type!(log_sums, &positive);
    }
}

#[test]
fn elementary_functions_are_within_two_ulp() {
    on_every_type!(elementary_functions, &AWKWARD);
    let count = if cfg!(debug_assertions) { 2_000 } else { 300_000 };
    for (low, high) in [(-746.0, 710.0), (-1.0, 3.0), (0.999, 1.001), (-1e-9, 1e-9), (0.0, 1e-307)] {
        let inputs: Vec<_> = uniforms(1, count).iter().map(|u| low + (high - low) * u).collect();
        on_every_type!(elementary_functions, &inputs);
    }
}

#[test]
fn log_sum_survives_a_product_far_out_of_range() {
    on_every_type!(log_sums, &uniforms(2, 3_000));
    on_every_type!(log_sums, &[1e5; 500]);
}

#[test]
fn memory_operations_are_right_at_every_length_and_offset() {
    fn check<R: Real>(zero: R) {
        for length in 0..20 {
            let array: Vec<_> = (0..length).map(|at| 100.0 + at as f64).collect();
            for at in -10..length + 2 {
                let places = zero.count_from(at);
                let inside = zero.less_equal(places) & places.less(zero.splat(length as f64));
                let (loaded, gathered) = (zero.load(&array, at), places.gather(&array));
                for (lane, inside) in truths(zero, inside).into_iter().enumerate() {
                    let expected = 100.0 + (at + lane as i64) as f64;
                    assert!(!inside || loaded.lane(lane) == expected);
                    assert!(same(gathered.lane(lane), if inside { expected } else { f64::NAN }));
                }
                for count in [1, 3, 8, 300] {
                    let (mut stored, mut added) = (array.clone(), array.clone());
                    places.store(&mut stored, at, inside & zero.first_lanes(count));
                    places.add_into(&mut added, at, inside & zero.first_lanes(count));
                    for (place, &old) in array.iter().enumerate() {
                        let hit = (at..at + count.min(R::WIDTH as i64)).contains(&(place as i64));
                        assert_eq!(stored[place], if hit { place as f64 } else { old });
                        assert_eq!(added[place], if hit { old + place as f64 } else { old });
                    }
                }
            }
            for wild in [f64::NAN, f64::INFINITY, -0.5, 1e18, 4294967296.0] {
                assert!(lanes(zero.splat(wild).gather(&array)).iter().all(|x| x.is_nan()));
            }
        }
        let width = R::WIDTH as f64;
        assert_eq!(zero.count_from(1).sum_lanes(), width * (width + 1.0) / 2.0);
    }
    on_every_type!(check);
}

#[test]
fn no_offset_reaches_the_neighbours_of_an_array() {
    const NEIGHBOUR: f64 = -7.0;
    fn check<R: Real>(zero: R) {
        // Times the 8 bytes of a number, 2^61 wraps round to the array's own start.
        let far = [i64::MIN, i64::MIN + 1, -(1 << 61), 1 << 61, (1 << 61) + 1, i64::MAX - 3, i64::MAX];
        for (length, at) in [0, 1, 9].into_iter().flat_map(|length| (-9..11).chain(far).map(move |at| (length, at))) {
            let mut memory = [NEIGHBOUR; 48];
            let array = &mut memory[16..16 + length];
            array.fill(1.0);
            assert!(!lanes(zero.load(array, at)).contains(&NEIGHBOUR));
            let is_outside = at < 0 || at > length as i64 - R::WIDTH as i64;
            assert_eq!(panic_of(|| load_whole(zero, array, at)).is_some(), is_outside);
            assert_eq!(panic_of(|| zero.store(array, at, zero.splat_mask(false))), None);
            assert_eq!(panic_of(|| zero.store(array, at, zero.splat_mask(true))).is_some(), is_outside);
            assert_eq!(panic_of(|| zero.splat(1.0).add_into(array, at, zero.splat_mask(true))).is_some(), is_outside);
            assert!(memory[..16].iter().chain(&memory[16 + length..]).all(|&x| x == NEIGHBOUR));
        }
    }
    on_every_type!(check);
}

#[test]
fn no_index_gathers_from_outside_an_array() {
    fn check<R: Real>(zero: R) {
        let table = [3.0, 5.0, 7.0, 9.0];
        for index in AWKWARD.into_iter().chain([4f64.next_down(), 4.0, 2f64.powi(52), 2f64.powi(61), i64::MIN as f64]) {
            let expected = if (0.0..4.0).contains(&index) { table[index as usize] } else { f64::NAN };
            assert!(lanes(zero.splat(index).gather(&table)).iter().all(|&x| same(x, expected)), "{index}");
            assert!(lanes(zero.splat(index).gather(&[])).iter().all(|x| x.is_nan()), "{index}");
            assert!(lanes(zero.splat(index).bits_lookup(&table)).iter().all(|x| table.contains(x)), "{index}");
        }
    }
    on_every_type!(check);
}

#[test]
fn too_few_vectors_or_rows_panic() {
    fn check<R: Real>(zero: R) {
        if R::WIDTH > 1 {
            assert!(panic_of(|| R::transpose(&mut [])).is_some());
            assert!(panic_of(|| R::transpose(&mut vec![zero; R::WIDTH - 1])).is_some());
            assert!(panic_of(|| zero.lane(R::WIDTH)).is_some());
        }
        for stride in [8, usize::MAX] {
            assert!(panic_of(|| write_rows(&[zero; 8], R::WIDTH, &mut [0.0; 7], stride)).is_some());
            assert!(panic_of(|| read_rows(&mut [zero; 8], R::WIDTH, &[0.0; 7], stride)).is_some());
        }
    }
    on_every_type!(check);
}

#[test]
fn rows_round_trip_through_lanes() {
    fn check<R: Real>(zero: R) {
        for (columns, used) in (0..20).flat_map(|columns| (1..=R::WIDTH).map(move |used| (columns, used))) {
            let stride = columns + 2;
            let rows = normals(3, used * stride);
            let mut values = vec![zero; columns];
            read_rows(&mut values, used, &rows, stride);
            let mut copy = vec![0.0; rows.len()];
            write_rows(&values, used, &mut copy, stride);
            for (at, (&copy, &original)) in copy.iter().zip(&rows).enumerate() {
                let (row, column) = (at / stride, at % stride);
                assert_eq!(copy, if column < columns { original } else { 0.0 });
                assert!(column >= columns || values[column].lane(row) == original);
            }
        }
    }
    on_every_type!(check);
}

#[test]
fn duals_match_derivatives_in_closed_form() {
    let (a, b) = (0.7f64, 1.9f64);
    let x = Dual { value: a, tangents: [1.0, 0.0, 0.0, 2.0] };
    let y = Dual { value: b, tangents: [0.0, 1.0, 0.0, 3.0] };
    let result = (x * y).exp() / y + x.ln() * y.sqrt() - (-x).abs().ln_1p() + y.floor();
    let by_x = (a * b).exp() + b.sqrt() / a - 1.0 / (1.0 + a);
    let by_y = (a * b).exp() * (a / b - 1.0 / (b * b)) + a.ln() * 0.5 / b.sqrt();
    for (found, expected) in result.tangents.into_iter().zip([by_x, by_y, 0.0, 2.0 * by_x + 3.0 * by_y]) {
        assert!((found - expected).abs() < 1e-14, "{found} is not {expected}");
    }
}

#[test]
fn an_infinite_slope_spoils_only_its_own_direction() {
    let x = Dual { value: 0.0, tangents: [1.0, 0.0, 0.0, 0.0] };
    assert_eq!(x.ln().tangents, [f64::INFINITY, 0.0, 0.0, 0.0]);
    // The square root is given slope 0 there, as in generated gradients.
    assert_eq!(x.sqrt().tangents, [0.0; 4]);
    let chained = x.detach().chain(x, x.splat(f64::INFINITY));
    assert_eq!(chained.tangents, [f64::INFINITY, 0.0, 0.0, 0.0]);
}
