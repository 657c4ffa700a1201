//! Tuples keep their parts apart, in values and in gradients.

use ppl::prelude::*;

use crate::support::assert_density;

model! {
    fn polar(x: f64, y: f64) -> (f64, f64) {
        (hypot(x, y), atan2(y, x))
    }

    fn ordered(a: f64, b: f64) -> (f64, f64) {
        if a < b { (a, b) } else { (b, a) }
    }

    model Parts<const N: usize>(x: [f64; N]) {
        a ~ Flat();
        b ~ Flat();
        let (radius, mut angle) = polar(a, b);
        angle *= 3.0;
        let (low, _) = ordered(a * x, b);
        let (mut last, mut next) = (a, b);
        for _ in 0..N {
            (last, next) = (next, last + 0.5 * next);
        }
        target += radius + angle + sum(low) + last * ordered(a, b).1;
    }
}

#[test]
fn tuples_match_plain_rust() -> ppl::Result<()> {
    let x = [-2.0, -0.5, 0.3, 1.0, 4.0];
    assert_density(&Parts::new(x)?, |at| {
        let (a, b) = (at[0], at[1]);
        let last = x.iter().fold((a, b), |(last, next), _| (next, last + 0.5 * next)).0;
        a.hypot(b) + 3.0 * b.atan2(a) + x.iter().map(|x| b.min(a * x)).sum::<f64>() + last * a.max(b)
    });
    Ok(())
}
