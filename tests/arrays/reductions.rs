//! Products, variances and norms, and every reduction over a range.

use ppl::prelude::*;

use crate::support::{agrees_at, agrees_everywhere, backends};
use crate::{assert_all_close, matrix, rows};

model! {
    model Products<const N: usize>(weight: [f64; N]) {
        x: [f64; N] ~ Flat();
        target += 10.0 * prod(x) + dot(weight, cumprod(x)) - norm(x).powi(2);
    }

    model OverRanges<const N: usize, const K: usize>(table: [[f64; K]; N]) {
        #[initval(table)]
        m: [[f64; K]; N] ~ Normal(0.0, 1.0);
        by_column = array(0..K, |k| mean(0..N, |n| m[n][k]));
        of_rows = [
            mean(0..N, |n| m[n]), prod(0..N, |n| m[n]), variance(0..N, |n| m[n]), sd(0..N, |n| m[n]),
            log_sum_exp(0..N, |n| m[n]), min(0..N, |n| m[n]), max(0..N, |n| m[n]), norm(0..N, |n| m[n]),
            sum(0..N, |n| m[n]),
        ];
        ragged = array(0..N, |n| prod(1..n, |i| m[i][0]) + log_sum_exp(n..N, |i| m[i][1]) + mean(n..N, |i| i));
        whole = [prod(m), variance(m[0]), norm(m[0])];
        factorial = prod(1..=N, |n| n);
        factorials = cumprod(array(1..=N, |n| n));
        target += sum(sin(by_column)) + sum(sin(of_rows)) + sum(sin(ragged)) + sum(sin(whole));
    }
}

#[test]
fn products_and_norms_have_their_slopes_at_zeros() -> ppl::Result<()> {
    let model = <Products>::new(vec![1.0, 2.0, 3.0])?;
    for position @ [a, b, c] in [[2.0, 3.0, 5.0], [2.0, 0.0, 5.0], [0.0, 3.0, 5.0], [0.0, 3.0, 0.0], [0.0; 3]] {
        let expected =
            [1.0 + 2.0 * b + 13.0 * b * c - 2.0 * a, 2.0 * a + 13.0 * a * c - 2.0 * b, 13.0 * a * b - 2.0 * c];
        for backend in backends() {
            let mut found = [f64::NAN; 3];
            model.density().backend(backend).try_logp_grad(&position, &mut found)?;
            assert_all_close(&found, &expected, 1e-13, "slope");
        }
        agrees_at(&model, &position, 1e-13)?;
    }
    assert_eq!(<Products>::new(Vec::<f64>::new())?.density().try_logp(&[])?, 10.0);
    Ok(())
}

#[test]
fn a_closure_that_gives_rows_is_reduced_by_column() -> ppl::Result<()> {
    let (table, point) = (matrix(&rows(5, 3, 1)), <OverRanges>::new(rows(5, 3, 1))?.initial_point().run()?);
    for (k, column) in table.column_iter().enumerate() {
        let (variance, exponentials) = (column.variance() * 5.0 / 4.0, column.map(f64::exp));
        let expected = [
            column.mean(),
            column.product(),
            variance,
            variance.sqrt(),
            exponentials.sum().ln(),
            column.min(),
            column.max(),
            column.norm(),
            column.sum(),
        ];
        assert_all_close(&Vec::from_iter(point.of_rows.iter().map(|row| row[k])), &expected, 1e-13, "of rows");
        assert_all_close(&point.by_column[k..=k], &expected[..1], 1e-13, "by column");
    }
    let ragged = (0..5).map(|n| {
        let (product, total): (f64, f64) =
            ((1..n).map(|i| table[(i, 0)]).product(), (n..5).map(|i| table[(i, 1)].exp()).sum());
        product + total.ln() + 0.5 * (n + 4) as f64
    });
    assert_all_close(&point.ragged, &Vec::from_iter(ragged), 1e-13, "ragged");
    let first = table.row(0);
    assert_all_close(&point.whole, &[table.product(), first.variance() * 1.5, first.norm()], 1e-13, "whole");
    assert_eq!((point.factorial, point.factorials), (120i64, vec![1i64, 2, 6, 24, 120]));
    Ok(())
}

#[test]
fn gradients_over_ranges_are_right() -> ppl::Result<()> {
    agrees_everywhere(&<OverRanges>::new(rows(3, 2, 1))?)?;
    agrees_everywhere(&<OverRanges>::new(rows(10, 11, 1))?)
}
