//! Numbers as the advice prints them.

/// A number to three significant digits, or to as many more as show a difference of `resolution`.
pub(super) fn figure(value: f64, resolution: f64) -> String {
    let size = value.abs().log10().floor();
    if !size.is_finite() {
        return value.to_string();
    }
    let digits = (size - resolution.log10().floor()).clamp(2.0, 15.0);
    if (-4.0..6.0).contains(&size) {
        format!("{value:.*}", (digits - size).max(0.0) as usize)
    } else {
        format!("{value:.*e}", digits as usize)
    }
}

/// A number to three significant digits.
pub(super) fn rounded(value: f64) -> String {
    figure(value, f64::INFINITY)
}
