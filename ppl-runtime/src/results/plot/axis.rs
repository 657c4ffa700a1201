//! Where values lie along an axis, and what its ticks say, at any scale.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use crate::results::diagnostics::scale::unit_for;

/// Values that agree in more digits than this are shown as distances from a round number.
const SHARED_DIGITS: i32 = 4;

/// An axis in units of a power of ten that makes its length ordinary, as the search for ticks needs.
pub(super) struct Axis {
    low: f64,
    high: f64,
    exponent: i32,
    /// The value at 0.
    origin: f64,
}

impl Axis {
    pub fn plain(low: f64, high: f64) -> Self {
        Self { low, high, exponent: 0, origin: 0.0 }
    }

    /// One that holds some finite values, with a margin.
    pub fn spanning(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        let (low, high) = match () {
            () if low > high => (0.0, 1.0),
            () if low == 0.0 && high == 0.0 => (-0.5, 0.5),
            () => (low, high),
        };
        let unit = unit_for(low, high);
        let length = if low < high { high / unit - low / unit } else { (high / unit).abs() };
        let exponent = (length.log10() + unit.log10()).floor() as i32 - 1;
        let shared = low.abs().max(high.abs()).log10().floor() as i32 - exponent - 2;
        let origin = if shared >= SHARED_DIGITS { round_number_near(low, high) } else { 0.0 };
        let axis = Self { low, high, exponent, origin };
        let (start, end) = (axis.scaled(low), axis.scaled(high));
        let margin = if low < high { 0.025 * (end - start) } else { 0.5 * end.abs() };
        Self { low: start - margin, high: end + margin, ..axis }
    }

    /// How far along it a value lies: from 0 to 1, unless it lies beyond.
    pub fn share(&self, value: f64) -> f64 {
        self.share_of_scaled(self.scaled(value))
    }

    /// At most this many round numbers, each with how far along it lies.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let ticks = RangedCoordf64::from(self.low..self.high).key_points(most).into_iter();
        let whole = ticks.filter(|tick| (tick - tick.round()).abs() < 1e-6);
        whole.map(|tick| (self.share_of_scaled(tick), self.label(tick))).collect()
    }

    fn share_of_scaled(&self, scaled: f64) -> f64 {
        (scaled - self.low) / (self.high - self.low)
    }

    fn scaled(&self, value: f64) -> f64 {
        // The whole power of ten may be beyond an `f64`.
        let half = self.exponent / 2;
        (value - self.origin) / 10_f64.powi(half) / 10_f64.powi(self.exponent - half)
    }

    /// Ticks lie at whole units, so decimal text gives their values exactly.
    fn label(&self, tick: f64) -> String {
        let tick = tick.round() as i64;
        let value: f64 = format!("{tick}e{}", self.exponent).parse().unwrap_or(0.0);
        if tick == 0 || (1e-4..1e7).contains(&value.abs()) {
            return value.to_string();
        }
        let power = tick.unsigned_abs().ilog10();
        format!("{}e{}", tick as f64 / 10_u64.pow(power) as f64, self.exponent + power as i32)
    }

    /// What must be added to each label, if anything.
    pub fn offset(&self) -> Option<String> {
        let forms = [format!("{:+}", self.origin), format!("{:+e}", self.origin)];
        forms.into_iter().min_by_key(String::len).filter(|_| self.origin != 0.0)
    }
}

/// The number with the fewest digits that is no further from the middle of a range than its length.
fn round_number_near(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let mut roundings = (0..17).filter_map(|places| format!("{middle:.places$e}").parse::<f64>().ok());
    roundings.find(|rounded| (rounded - middle).abs() <= high - low).unwrap_or(middle)
}
