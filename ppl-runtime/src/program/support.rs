//! The small operations that generated code is made of.
//!
//! Reads and writes outside an array are harmless here. The compiler hoists reads out of the
//! conditions that protect them, and real mistakes in indices are caught when data is bound.

use std::fmt;

use ppl_math::lanes::{Mask, Real, load_whole, spans, store_whole};

use super::bound::Bound;
use super::info::DYN;
use super::kernels::Failures;

/// A variable's shape and row-major values, if it is part of a point.
pub type Shaped = Option<(Vec<usize>, Vec<f64>)>;

/// A Rust constant that a model can read.
#[diagnostic::on_unimplemented(
    message = "a model can read Rust constants that are numbers, but this is `{Self}`",
    label = "pass it as data"
)]
pub trait Constant {
    fn to_real(self) -> f64;
}

macro_rules! constants {
    ($($ty:ty)*) => {$(
        impl Constant for $ty {
            fn to_real(self) -> f64 {
                self as f64
            }
        }
    )*};
}
constants!(f64 f32 i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

pub fn constant(value: impl Constant) -> f64 {
    value.to_real()
}

pub fn describe(bound: &Bound, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut fields = f.debug_struct(bound.info.name);
    for (name, extent) in bound.info.dims.iter().zip(&bound.dims) {
        fields.field(name, extent);
    }
    fields.finish_non_exhaustive()
}

#[inline(always)]
pub fn extent(declared: usize, bound: &Bound, dim: usize) -> i64 {
    (if declared == DYN { bound.dims[dim] } else { declared }) as i64
}

pub const fn any_constant(extents: &[usize]) -> bool {
    match extents {
        [] => false,
        [first, rest @ ..] => *first != DYN || any_constant(rest),
    }
}

pub const fn all_constant(extents: &[usize]) -> bool {
    match extents {
        [] => true,
        [first, rest @ ..] => *first != DYN && all_constant(rest),
    }
}

#[inline(always)]
pub fn size(extent: i64) -> usize {
    if extent > 0 { extent as usize } else { 0 }
}

#[inline(always)]
pub fn slots<T, const N: usize>(vectors: &mut Vec<Vec<T>>) -> &mut [Vec<T>; N] {
    if vectors.len() < N {
        vectors.resize_with(N, Vec::new);
    }
    match vectors.first_chunk_mut() {
        Some(slots) => slots,
        None => unreachable!("there are at least N"),
    }
}

/// At least `length` elements. With several `lanes`, a power of two, they make whole vectors, which a
/// processor stores and loads again much sooner than partial ones.
#[inline(always)]
pub fn on_heap<R: Real>(zero: R, heap: &mut Vec<R>, length: i64, lanes: usize) -> &mut [R] {
    #[cold]
    #[inline(never)]
    fn grow<R: Real>(zero: R, heap: &mut Vec<R>, length: usize) {
        heap.resize(length, zero);
    }
    let length = (size(length) + (lanes - 1)) & !(lanes - 1);
    if heap.len() < length + (lanes - 1) {
        grow(zero, heap, length + (lanes - 1));
    }
    let skipped = (heap.as_ptr().addr().wrapping_neg() / size_of::<R>()) & (lanes - 1);
    &mut heap[skipped..][..length]
}

#[inline(always)]
pub fn on_either<'a, R: Real>(
    zero: R,
    stack: &'a mut [R],
    heap: &'a mut Vec<R>,
    length: i64,
    lanes: usize,
    try_stack: bool,
) -> &'a mut [R] {
    if try_stack && size(length) <= stack.len() {
        &mut stack[..size(length)]
    } else {
        on_heap(zero, heap, length, lanes)
    }
}

pub fn take(heap: &mut Vec<f64>, length: usize) -> Vec<f64> {
    heap.truncate(length);
    std::mem::take(heap)
}

#[inline(always)]
pub fn buffer<R>(buffers: &[Vec<R>], variable: usize) -> &[R] {
    buffers.get(variable).map_or(&[], Vec::as_slice)
}

#[inline(always)]
pub fn next_buffer<'a, R>(buffers: &mut std::slice::IterMut<'a, Vec<R>>) -> &'a mut [R] {
    buffers.next().map_or(&mut [], Vec::as_mut_slice)
}

#[cold]
pub fn report(failures: &mut Option<&mut Failures>, check: usize, numbers: &[f64]) {
    if let Some(failures) = failures {
        failures.report(check, numbers);
    }
}

#[inline(always)]
pub fn read<R: Real>(zero: R, array: &[R], at: i64) -> R {
    if (at as usize) < array.len() { array[at as usize] } else { zero.splat(f64::NAN) }
}

#[inline(always)]
fn position(index: f64) -> usize {
    if index >= 0.0 { index as usize } else { usize::MAX }
}

/// Up to this many elements, trying each in all lanes beats going lane by lane.
const FEW_ELEMENTS: usize = 10;

/// Each lane of `array[at]`, at that lane's own index.
#[inline(always)]
pub fn read_each<R: Real>(array: &[R], at: R) -> R {
    if R::WIDTH == 1 {
        return read(at, array, position(at.lane(0)) as i64);
    }
    if array.len() <= FEW_ELEMENTS {
        let mut found = at.splat(f64::NAN);
        for (place, &element) in array.iter().enumerate() {
            found = R::select(at.equal(at.splat(place as u8 as f64)), element, found);
        }
        return found;
    }
    at.build(
        #[inline(always)]
        |lane| array.get(position(at.lane(lane))).map_or(f64::NAN, |element| element.lane(lane)),
    )
}

/// A choice between the sum and the old element compiles to a masked store, for which the next load must wait.
#[inline(always)]
fn written<R: Real>(old: R, value: R, mask: R::Mask, adds: bool) -> R {
    if adds { old + R::select(mask, value, old.splat(0.0)) } else { R::select(mask, value, old) }
}

/// Sets or adds to each lane of `array[at]`, at that lane's own index.
#[inline(always)]
pub fn write_each<R: Real>(array: &mut [R], at: R, value: R, mask: R::Mask, adds: bool) {
    if R::WIDTH > 1 && array.len() <= FEW_ELEMENTS {
        for (place, slot) in array.iter_mut().enumerate() {
            let is_here = mask & at.equal(at.splat(place as u8 as f64));
            *slot = written(*slot, value, is_here, adds);
        }
        return;
    }
    for lane in 0..R::WIDTH {
        if let Some(slot) = array.get_mut(position(at.lane(lane))) {
            let own = at.count_from(0).equal(at.splat(lane as f64));
            *slot = written(*slot, value, mask & own, adds);
        }
    }
}

/// The first lane's index, if the others differ from it by `offsets`. Where rows are sorted by group those
/// are mostly 0, and in a complete table with a cell to each row they count up.
#[inline(always)]
fn start_of_run<R: Real>(at: R, offsets: R) -> Option<i64> {
    (R::WIDTH > 1 && (at - offsets).equal(at.splat(at.lane(0))).all()).then(
        #[inline(always)]
        || at.lane(0) as i64,
    )
}

/// `array[at]` for each lane. A gather instruction takes as long as a load for every lane.
#[inline(always)]
pub fn gather<R: Real>(array: &[f64], at: R) -> R {
    if let Some(only) = start_of_run(at, at.splat(0.0)) {
        return at.splat(read(0.0, array, only));
    }
    match start_of_run(at, at.count_from(0)) {
        Some(first) if spans(array, first, R::WIDTH as i64) => load_whole(at, array, first),
        _ => at.gather(array),
    }
}

/// Sets or adds to `array[at]` for each lane in turn.
#[inline(always)]
pub fn scatter<R: Real>(array: &mut [f64], at: R, value: R, mask: R::Mask, adds: bool) {
    let at = R::select(mask, at, at.splat(-1.0));
    // Lanes of one group would otherwise queue up on one element.
    if adds && let Some(only) = start_of_run(at, at.splat(0.0)) {
        if let Some(slot) = array.get_mut(only as usize) {
            *slot += value.sum_lanes();
        }
        return;
    }
    if adds
        && let Some(first) = start_of_run(at, at.count_from(0))
        && spans(array, first, R::WIDTH as i64)
    {
        return store_whole(load_whole(at, array, first) + value, array, first);
    }
    // Adding 2^52 leaves a whole number in the low bits, with no conversion for each lane.
    const SHIFT: f64 = 4_503_599_627_370_496.0;
    let places = (at + at.splat(SHIFT)).bits_xor(at.splat(SHIFT));
    for lane in 0..R::WIDTH {
        if let Some(slot) = array.get_mut(places.lane(lane).to_bits() as usize) {
            *slot = if adds { *slot + value.lane(lane) } else { value.lane(lane) };
        }
    }
}

#[inline(always)]
pub fn add_lanes<R: Real>(totals: &mut [f64], lanes: &[R]) {
    for (total, lanes) in totals.iter_mut().zip(lanes) {
        *total += lanes.sum_lanes();
    }
}

#[inline(always)]
pub fn widen<'a, R: Real>(plain: &[f64], wide: &'a mut [R]) -> &'a [R] {
    for (wide, &plain) in wide.iter_mut().zip(plain) {
        *wide = wide.splat(plain);
    }
    wide
}

/// NaN if either is, and `a` in a tie.
#[inline(always)]
pub fn max<R: Real>(a: R, b: R) -> R {
    R::select(a.equal(a), R::select(b.less_equal(a), a, b), a)
}

#[inline(always)]
pub fn min<R: Real>(a: R, b: R) -> R {
    R::select(a.equal(a), R::select(a.less_equal(b), a, b), a)
}

#[inline(always)]
pub fn max_lanes<R: Real>(lanes: R) -> f64 {
    let mut greatest = f64::NEG_INFINITY;
    for lane in 0..R::WIDTH {
        greatest = max(greatest, lanes.lane(lane));
    }
    greatest
}

/// The greatest whole number in the active lanes, where NaN is 0 as it is for one.
#[inline(always)]
pub fn greatest<R: Real>(numbers: R, active: R::Mask) -> i64 {
    const NONE: f64 = -9e15;
    let numbers = R::select(numbers.equal(numbers), numbers, numbers.splat(0.0));
    let (numbers, mut greatest) = (R::select(active, numbers, numbers.splat(NONE)), NONE);
    for lane in 0..R::WIDTH {
        greatest = if numbers.lane(lane) > greatest { numbers.lane(lane) } else { greatest };
    }
    greatest as i64
}

#[inline(always)]
pub fn first<R: Real>(found: R, candidate: R) -> R {
    R::select(found.equal(found), found, candidate)
}

/// The members of a trait for a model that did not compile, and so never runs.
#[doc(hidden)]
#[macro_export]
macro_rules! __stand_in {
    (Model) => {
        type Point = ();
        fn point_from_values(_: &$crate::__private::Bound, _: &[Vec<f64>]) {}
        fn point_to_values((): &()) -> Vec<$crate::__private::Shaped> {
            Vec::new()
        }
    };
    (Kernels) => {
        const INFO: &'static $crate::__private::ModelInfo = &$crate::__private::ModelInfo {
            name: "",
            source: $crate::__private::SourceInfo::EMPTY,
            dims: &[],
            data: &[],
            variables: &[],
            terms: &[],
            checks: &[],
            ordered_dims: &[],
            centred: &[],
            points_in_lanes: false,
            rewrites: &[],
        };
        const EXTENTS: &'static [usize] = &[];
        $crate::__stand_in! {
            constants() -> Vec<f64>;
            validate(&rt::Bound) -> rt::Failures;
            prepare(&rt::Bound) -> Vec<Vec<f64>>;
            density<R>(R, &rt::Bound, rt::Shard, &[f64], &mut [f64], &mut rt::Scratch<R>) -> f64;
            density_of_points<R>(R, &rt::Bound, &[R], &mut [R], &mut rt::Scratch<R>) -> R;
            prior_density<R>(R, &rt::Bound, &[f64], &mut [f64], &mut rt::Scratch<R>) -> f64;
            reference<R>(R, &rt::Bound, rt::Frame<'_, R>, &mut rt::Scratch<R>) -> ();
            forward<R>(R, &rt::Bound, rt::Frame<'_, R>, &mut rt::Scratch<R>) -> ();
            record(&rt::Bound, rt::Frame<'_, f64>, &mut rt::Scratch<f64>) -> ();
            initial(&rt::Bound, rt::Frame<'_, f64>, &mut rt::Scratch<f64>) -> ();
        }
    };
    ($($name:ident $(<$lanes:ident>)? ($($parameter:ty),*) -> $result:ty;)*) => {
        $(fn $name $(<$lanes: rt::Real>)? ($(_: $parameter),*) -> $result {
            unreachable!("a program with a compile error does not run")
        })*
    };
}
