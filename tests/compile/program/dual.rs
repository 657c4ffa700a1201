//! Dual numbers and the built-ins over them, sharing no code with `ppl`.

use std::cell::Cell;
use std::cmp::Ordering;
use std::f64::consts::{LN_2, LN_10, PI, SQRT_2, TAU};
use std::ops::{Add, AddAssign, Div, Index, Mul, Neg, Range, Rem, Sub, SubAssign};

thread_local! {
    /// The largest value or slope met, which scales the rounding error.
    pub static LARGEST: Cell<f64> = const { Cell::new(1.0) };
    /// Whether a comparison was so close that rounding could have decided it.
    pub static ON_A_KINK: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dual {
    pub value: f64,
    pub slope: f64,
}

pub fn dual(value: f64, slope: f64) -> Dual {
    if value.is_finite() && slope.is_finite() {
        LARGEST.set(LARGEST.get().max(value.abs()).max(slope.abs()));
    }
    Dual { value, slope }
}

pub fn real(value: f64) -> Dual {
    Dual { value, slope: 0.0 }
}

impl PartialOrd for Dual {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self != other && (self.value - other.value).abs() < 1e-9 {
            ON_A_KINK.set(true);
        }
        self.value.partial_cmp(&other.value)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl $trait for Dual {
            type Output = Dual;
            fn $method(self, $b: Dual) -> Dual {
                let $a = self;
                $result
            }
        }
        impl $trait for Array {
            type Output = Array;
            fn $method(self, other: Array) -> Array {
                array(0..self.0.len(), |at| self[at].$method(other[at]))
            }
        }
        impl $trait<Array> for Dual {
            type Output = Array;
            fn $method(self, other: Array) -> Array {
                array(0..other.0.len(), |at| self.$method(other[at]))
            }
        }
    )*};
}

operators! {
    Add add |a, b| dual(a.value + b.value, a.slope + b.slope);
    Sub sub |a, b| dual(a.value - b.value, a.slope - b.slope);
    Mul mul |a, b| dual(a.value * b.value, a.slope * b.value + a.value * b.slope);
    Div div |a, b| dual(a.value / b.value, (a.slope - a.value / b.value * b.slope) / b.value);
    Rem rem |a, b| fract(a / b) * b;
}

impl Neg for Dual {
    type Output = Dual;
    fn neg(self) -> Dual {
        dual(-self.value, -self.slope)
    }
}

impl AddAssign for Dual {
    fn add_assign(&mut self, other: Dual) {
        *self = *self + other;
    }
}

impl SubAssign for Dual {
    fn sub_assign(&mut self, other: Dual) {
        *self = *self - other;
    }
}

macro_rules! elementary {
    ($($name:ident |$x:ident| $derivative:expr;)*) => {$(
        pub fn $name(argument: Dual) -> Dual {
            let $x = argument.value;
            dual($x.$name(), $derivative * argument.slope)
        }
    )*};
}

elementary! {
    sin |x| x.cos();
    cos |x| -x.sin();
    tan |x| x.cos().powi(-2);
    asin |x| (1.0 - x * x).powf(-0.5);
    acos |x| -(1.0 - x * x).powf(-0.5);
    atan |x| 1.0 / (1.0 + x * x);
    sinh |x| x.cosh();
    cosh |x| x.sinh();
    tanh |x| 1.0 - x.tanh().powi(2);
    asinh |x| (x * x + 1.0).powf(-0.5);
    acosh |x| (x * x - 1.0).powf(-0.5);
    atanh |x| 1.0 / (1.0 - x * x);
    exp |x| x.exp();
    exp_m1 |x| x.exp();
    exp2 |x| x.exp2() * LN_2;
    ln |x| 1.0 / x;
    ln_1p |x| 1.0 / (1.0 + x);
    log2 |x| 1.0 / (x * LN_2);
    log10 |x| 1.0 / (x * LN_10);
    sqrt |x| 0.5 / x.sqrt();
    cbrt |x| x.cbrt() / (3.0 * x);
    recip |x| -1.0 / (x * x);
}

macro_rules! composite {
    ($($name:ident($($argument:ident),*) = $result:expr;)*) => {$(
        pub fn $name($($argument: Dual),*) -> Dual {
            $result
        }
    )*};
}

composite! {
    abs(x) = max(x, -x);
    min(a, b) = if a < b { a } else { b };
    max(a, b) = if a < b { b } else { a };
    clamp(x, lower, upper) = min(max(x, lower), upper);
    copysign(x, sign) = if sign < real(0.0) { -abs(x) } else { abs(x) };
    floor(x) = real(x.value.round() - f64::from(x < real(x.value.round())));
    fract(x) = if x < real(0.0) { x + floor(-x) } else { x - floor(x) };
    mul_add(x, a, b) = x * a + b;
    powf(x, y) = exp(y * ln(x));
    hypot(x, y) = sqrt(x * x + y * y);
    atan2(y, positive) = atan(y / positive);
    xlogy(x, y) = x * ln(y);
    xlog1py(x, y) = x * ln_1p(y);
    log_add_exp(a, b) = log_sum_exp(Array::of([a, b]));
    log1m_exp(x) = ln(-exp_m1(x));
    softplus(x) = log_add_exp(x, real(0.0));
    inv_logit(x) = exp(-softplus(-x));
    logit(p) = ln(p / (real(1.0) - p));
    erfc(x) = real(1.0) - erf(x);
    ndtr(x) = real(0.5) * erfc(-x / real(SQRT_2));
    log_ndtr(x) = ln(ndtr(x));
    lbeta(a, b) = lgamma(a) + lgamma(b) - lgamma(a + b);
}

pub fn powi(x: Dual, power: i32) -> Dual {
    dual(x.value.powi(power), f64::from(power) * x.value.powi(power - 1) * x.slope)
}

/// Its Taylor series, for arguments up to 2.
pub fn erf(x: Dual) -> Dual {
    let (mut term, mut total) = (x.value, 0.0);
    for n in 0..50 {
        total += term / f64::from(2 * n + 1);
        term *= -x.value * x.value / f64::from(n + 1);
    }
    dual(2.0 / PI.sqrt() * total, 2.0 / PI.sqrt() * (-x.value * x.value).exp() * x.slope)
}

/// Stirling's series, twenty steps further out.
pub fn lgamma(x: Dual) -> Dual {
    let z = x + real(20.0);
    let tail = recip(z) / real(12.0) - powi(z, -3) / real(360.0) + powi(z, -5) / real(1260.0) - powi(z, -7) / real(1680.0);
    (z - real(0.5)) * ln(z) - z + real(0.5 * TAU.ln()) + tail - sum(0..20, |step| ln(x + real(step as f64)))
}

pub fn digamma(x: Dual) -> Dual {
    let z = x + real(20.0);
    let tail = powi(z, -2) / real(12.0) - powi(z, -4) / real(120.0) + powi(z, -6) / real(252.0) - powi(z, -8) / real(240.0);
    ln(z) - real(0.5) / z - tail - sum(0..20, |step| recip(x + real(step as f64)))
}

pub struct Normal(pub Dual, pub Dual);
pub struct Cauchy(pub Dual, pub Dual);
pub struct Exponential(pub Dual);

impl Normal {
    pub fn logp(self, x: Dual) -> Dual {
        real(-0.5) * powi((x - self.0) / self.1, 2) - ln(self.1 * real(TAU.sqrt()))
    }
}

impl Cauchy {
    pub fn logp(self, x: Dual) -> Dual {
        ln(self.1 / real(PI) / (powi(self.1, 2) + powi(x - self.0, 2)))
    }
}

impl Exponential {
    pub fn logp(self, x: Dual) -> Dual {
        ln(self.0) - self.0 * x
    }
}

/// Leaked, so that it is `Copy` as an array of a model is.
#[derive(Clone, Copy)]
pub struct Array(&'static [Dual]);

impl Array {
    pub fn of(elements: impl IntoIterator<Item = Dual>) -> Self {
        Array(Vec::from_iter(elements).leak())
    }

    pub fn gather(self, indices: &[usize]) -> Self {
        Self::of(indices.iter().map(|&at| self[at]))
    }
}

impl Index<usize> for Array {
    type Output = Dual;
    fn index(&self, at: usize) -> &Dual {
        &self.0[at]
    }
}

pub fn array(range: Range<usize>, element: impl Fn(usize) -> Dual) -> Array {
    Array::of(range.map(element))
}

pub fn sum(range: Range<usize>, term: impl Fn(usize) -> Dual) -> Dual {
    range.map(term).fold(real(0.0), Add::add)
}

pub fn total(a: Array) -> Dual {
    sum(0..a.0.len(), |at| a[at])
}

pub fn dot(a: Array, b: Array) -> Dual {
    sum(0..a.0.len(), |at| a[at] * b[at])
}

pub fn mean(a: Array) -> Dual {
    total(a) / real(a.0.len() as f64)
}

pub fn greatest(a: Array) -> Dual {
    a.0.iter().copied().fold(a[0], max)
}

pub fn least(a: Array) -> Dual {
    a.0.iter().copied().fold(a[0], min)
}

pub fn log_sum_exp(a: Array) -> Dual {
    let shift = real(a.0.iter().map(|x| x.value).fold(f64::MIN, f64::max));
    shift + ln(sum(0..a.0.len(), |at| exp(a[at] - shift)))
}

pub fn softmax(a: Array) -> Array {
    let normaliser = log_sum_exp(a);
    array(0..a.0.len(), |at| exp(a[at] - normaliser))
}

pub fn cumsum(a: Array) -> Array {
    array(0..a.0.len(), |last| sum(0..last + 1, |at| a[at]))
}

pub fn matvec(matrix: &[Array], vector: Array) -> Array {
    array(0..matrix.len(), |row| dot(matrix[row], vector))
}
