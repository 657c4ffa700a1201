//! `concat`, `column`, `reverse` and `diff`.

use ppl::prelude::*;

use crate::support::{agrees_everywhere, wave};
use crate::{assert_all_close, rows};

model! {
    model Arranged<const N: usize, const K: usize>(x: [f64; N], table: [[f64; K]; N], pick: i64, counts: [i64; N]) {
        #[initval(x)]
        v: [f64; N] ~ Normal(0.0, 1.0);
        #[initval(table)]
        m: [[f64; K]; N] ~ Normal(0.0, 1.0);
        joined = concat(concat([0.5], v), ln(1.0 + m[0] * m[0]));
        stacked = concat(m, [2.0 * m[1]]);
        picked = column(m, pick);
        backwards = reverse(v);
        upside_down = m.reverse();
        steps = diff(v);
        row_steps = diff(m);
        short = concat([v[0], v[1]], diff([v[2], 1.0]));
        whole = concat(reverse(counts), diff(counts));
        gathered = v[concat(reverse(array(0..N, |n| n)), column([[0, 1], [1, 2]], 1))];
        target += sum(sin(cumsum(joined))) + sum(sin(stacked)) + dot(picked, backwards) + sum(upside_down * table);
        target += sum(cos(steps)) + sum(cos(row_steps)) + prod(short) + sum(sin(cumsum(gathered)));
    }

    model Steps<const N: usize>(x: [f64; N]) {
        a ~ Normal(sum(diff(x)), 1.0);
    }

    model DrawnColumn() {
        k ~ DiscreteUniform(0, 2);
        picked = column([[1.0, 2.0], [3.0, 4.0]], min(k, 1));
    }
}

model! {
    fn norm(x: f64) -> f64 { 2.0 * x }
    fn mean(a: f64, b: f64) -> f64 { a + b }

    model OwnNames(column: f64) {
        #[initval(3.0)]
        trace ~ Normal(0.0, 1.0);
        let diff = trace - column;
        variance = norm(diff) + mean(1.0, 2.0);
        inverse = variance([trace, column]) + diff([1.0, diff])[0];
    }
}

fn arranged(side: usize, pick: i64) -> ppl::Result<Arranged> {
    Arranged::new(wave(side, 1), rows(side, 3, 2), pick, Vec::from_iter((0..side as i64).map(|n| n * n)))
}

#[test]
fn elements_go_where_they_should() -> ppl::Result<()> {
    let (x, m, point) = (wave(3, 1), rows(3, 3, 2), arranged(3, 2)?.initial_point().run()?);
    let logs = Vec::from_iter(m[0].iter().map(|x| (x * x).ln_1p()));
    assert_all_close(&point.joined, &[&[0.5], &x[..], &logs].concat(), 1e-14, "joined");
    assert_eq!(point.stacked, [&m[..], &[m[1].iter().map(|x| 2.0 * x).collect()]].concat());
    assert_eq!(point.picked, [m[0][2], m[1][2], m[2][2]]);
    assert_eq!(point.backwards, [x[2], x[1], x[0]]);
    assert_eq!(point.upside_down, [2, 1, 0].map(|row| m[row].clone()));
    assert_eq!(point.steps, [x[1] - x[0], x[2] - x[1]]);
    assert_eq!(point.row_steps, [0, 1].map(|row| [0, 1, 2].map(|k| m[row + 1][k] - m[row][k])));
    assert_eq!(point.short, [x[0], x[1], 1.0 - x[2]]);
    assert_eq!(point.whole, [4i64, 1, 0, 1, 3]);
    assert_eq!(point.gathered, [x[2], x[1], x[0], x[1], x[2]]);
    Ok(())
}

#[test]
fn gradients_are_right() -> ppl::Result<()> {
    agrees_everywhere(&arranged(3, 0)?)?;
    agrees_everywhere(&arranged(19, 2)?)
}

#[test]
fn a_column_outside_the_matrix_and_differences_of_nothing_are_refused() {
    let message = arranged(3, 3).err().unwrap().to_string();
    assert!(message.contains("in `m[..][pick]`, the index is 3, outside the allowed range 0..3"), "{message}");
    let message = <Steps>::new(Vec::<f64>::new()).err().unwrap().to_string();
    assert!(message.contains("`diff` needs an element, but `x` has none"), "{message}");
    assert!(<Steps>::new(vec![1.0]).is_ok());
}

#[test]
fn a_drawn_index_picks_its_column() -> ppl::Result<()> {
    let draws = DrawnColumn::new()?.prior_predictive().draws(20).seed(1).run()?;
    let [k, picked] = ["k", "picked"].map(|name| draws.get("prior", name).unwrap().to_f64());
    assert_eq!(picked, Vec::from_iter(k.iter().flat_map(|k| [1.0 + k.min(1.0), 3.0 + k.min(1.0)])));
    Ok(())
}

#[test]
fn a_users_names_shadow_the_built_ins() -> ppl::Result<()> {
    let point = OwnNames::new(1.0)?.initial_point().run()?;
    assert_eq!((point.variance, point.inverse), (7.0, 3.0));
    Ok(())
}
