//! Calls from a model into plain Rust, and an audit of the derivatives that they bring.

use std::cell::RefCell;

use ppl_math::lanes::Real;

/// One output of a Rust function, lane by lane: 0 is the value, `k + 1` the `k`-th partial.
///
/// A lane with a NaN argument gives NaN, and the function is not called for it.
#[inline(always)]
pub fn external<R: Real, const N: usize>(
    name: &'static str,
    function: fn([f64; N]) -> (f64, [f64; N]),
    arguments: [R; N],
    output: usize,
) -> R {
    const { assert!(N > 0, "an extern fn needs at least one argument") };
    arguments[0].build(|lane| call(name, function, arguments.map(|x| x.lane(lane)), output))
}

fn call<const N: usize>(
    name: &'static str,
    function: fn([f64; N]) -> (f64, [f64; N]),
    arguments: [f64; N],
    output: usize,
) -> f64 {
    if arguments.iter().any(|argument| argument.is_nan()) {
        return f64::NAN;
    }
    let (value, partials) = function(arguments);
    let Some(argument) = output.checked_sub(1) else {
        return value;
    };
    if take_turn(name, argument) {
        let along = |x: f64| {
            let mut moved = arguments;
            moved[argument] = x;
            function(moved).0
        };
        if let Some(measured) = contradiction(&along, arguments[argument], partials[argument]) {
            report(WrongDerivative {
                function: name,
                arguments: arguments.to_vec(),
                argument,
                claimed: partials[argument],
                measured,
            });
        }
    }
    partials[argument]
}

/// A partial derivative that finite differences contradict.
#[derive(Clone, Debug)]
pub(crate) struct WrongDerivative {
    pub function: &'static str,
    pub arguments: Vec<f64>,
    pub argument: usize,
    pub claimed: f64,
    pub measured: f64,
}

#[derive(Default)]
struct Audit {
    /// How often each partial of each function has been asked for.
    calls: Vec<((&'static str, usize), usize)>,
    found: Vec<WrongDerivative>,
}

thread_local! {
    static AUDIT: RefCell<Option<Audit>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the first wrong value of each partial that it used on this thread.
pub(crate) fn audit(work: impl FnOnce()) -> Vec<WrongDerivative> {
    struct Restore(Option<Audit>);
    impl Drop for Restore {
        fn drop(&mut self) {
            AUDIT.set(self.0.take());
        }
    }
    let _restore = Restore(AUDIT.replace(Some(Audit::default())));
    work();
    AUDIT.take().map(|audit| audit.found).unwrap_or_default()
}

/// Whether to audit this call. Each audit costs nine more calls, so in a long loop only some are.
fn take_turn(name: &'static str, argument: usize) -> bool {
    const ALWAYS: usize = 256;
    const THEN_EVERY: usize = 13;
    AUDIT.with_borrow_mut(|audit| {
        let Some(Audit { calls, .. }) = audit else {
            return false;
        };
        let known = calls.iter().position(|(key, _)| *key == (name, argument));
        let place = known.unwrap_or_else(|| {
            calls.push(((name, argument), 0));
            calls.len() - 1
        });
        calls[place].1 += 1;
        calls[place].1 <= ALWAYS || calls[place].1 % THEN_EVERY == 0
    })
}

fn report(wrong: WrongDerivative) {
    AUDIT.with_borrow_mut(|audit| {
        let same = |other: &WrongDerivative| (other.function, other.argument) == (wrong.function, wrong.argument);
        if let Some(Audit { found, .. }) = audit
            && !found.iter().any(same)
        {
            found.push(wrong);
        }
    });
}

/// The slope of `f` at `x`, if differences at two scales both rule out `claimed`.
///
/// Each scale allows for its own truncation error (from two step sizes), for a kink (from the two
/// sides) and for rounding, so a function that is hard to difference raises no alarm.
fn contradiction(f: &dyn Fn(f64) -> f64, x: f64, claimed: f64) -> Option<f64> {
    let centre = f(x);
    let rules_out = |step: f64| {
        let coarse = (f(x + 8.0 * step) - f(x - 8.0 * step)) / (16.0 * step);
        let (right, left) = ((f(x + step) - centre) / step, (centre - f(x - step)) / step);
        let slope = 0.5 * (right + left);
        let rounding = 16.0 * f64::EPSILON * (centre.abs() + (slope * x).abs()) / step;
        let error = 10.0 * (coarse - slope).abs() + (right - left).abs() + rounding;
        let is_near = (claimed - slope).abs() <= error + 1e-6 * slope.abs();
        (error.is_finite() && !is_near).then_some(slope)
    };
    let step = 1e-5 * if x == 0.0 { 1.0 } else { x.abs() };
    rules_out(step / 256.0).and(rules_out(step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn right_derivatives_stand_however_awkward() {
        type Function = fn(f64) -> f64;
        let cases: [(Function, Function); 5] = [
            (f64::sin, f64::cos),
            (|x| x.abs().ln(), f64::recip),
            (|x| x.powi(3), |x| 3.0 * x * x),
            (f64::abs, |x| if x > 0.0 { 1.0 } else { -1.0 }),
            (|x| 1e12 + x, |_| 1.0),
        ];
        for (case, (f, slope)) in cases.into_iter().enumerate() {
            for x in [0.0, 1e-9, -0.3, 1.0, 37.0, 1e6] {
                assert_eq!(contradiction(&f, x, slope(x)), None, "case {case} at {x}");
            }
        }
    }

    #[test]
    fn an_audit_names_the_wrong_partial_alone() {
        let product = |[x, y]: [f64; 2]| (x * y.exp(), [y.exp(), 1.001 * x * y.exp()]);
        let found = audit(|| {
            for output in [0, 1, 2, 2] {
                call("product", product, [2.0, 0.5], output);
            }
        });
        assert_eq!(found.len(), 1);
        assert_eq!((found[0].function, found[0].argument), ("product", 1));
        assert!((found[0].measured - 2.0 * 0.5_f64.exp()).abs() < 1e-8);
        assert!(audit(|| ()).is_empty());
    }
}
