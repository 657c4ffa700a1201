//! Which models give the order of a dimension a meaning.

use super::steps::elaborated;
use crate::analyse::order::dims_used_in_order;

fn uses_order_of_groups(body: &str) -> bool {
    let source = format!(
        "model M<const J: usize, const N: usize>(_g: [Idx<J>; N], _h: [Option<Idx<J>>; N], _x: [[f64; N]; J], {})
         {{ a: [f64; J] ~ Normal(0.0, 1.0); let g = _g; {body} }}",
        if body.contains("z ~") { "#[observed] z: [Idx<J>; N]" } else { "" }
    );
    let (mut graph, model) = elaborated(&source, None);
    dims_used_in_order(&mut graph, &model).contains(&0)
}

#[test]
fn order_matters_to_any_use_of_a_position_but_picking() {
    let missed = [
        "c: [f64; J - 1] ~ Normal(0.0, 1.0); z ~ OrderedLogistic(0.0, c);",
        "z ~ Binomial(J - 1, 0.5);",
        "#[ordered] c: [f64; J] ~ Normal(0.0, 1.0);",
        "m = cumsum(a)[g];",
        "w: [f64; J]; w[0] ~ Normal(0.0, 1.0); for j in 1..J { w[j] ~ Normal(w[j - 1], 1.0); }",
        "let mut s = 0.0; for j in 0..J { s += a[j]; w[j] = s; }",
        "let mut s = 0.0; for j in 0..J { s = 0.5 * s + a[j]; } m = s;",
        "m = a[g] * g;",
        "m = array(0..J, |j| a[j] * j);",
        "m = array(0..N, |n| if g[n] > 1 { 1.0 } else { 0.0 });",
        "m = array(0..N, |n| if g[n] == 0 { 0.0 } else { a[g[n]] });",
        "m = sum(a[1..]);",
        "m = sum(a[..J - 1]);",
        "m = a - a[0];",
        "m = a[J - 1];",
        "k = g; m = 0.5 * k;",
        "for n in 0..N { if g[n] < 2 { target += a[g[n]]; } }",
        "m = array(0..J, |i| array(0..J, |j| exp(-abs(i - j))));",
    ];
    let missed: Vec<_> = missed.into_iter().filter(|body| !uses_order_of_groups(body)).collect();
    assert_eq!(missed, [""; 0]);
}

#[test]
fn order_is_nothing_to_exchangeable_models() {
    let flagged = [
        "m = a[g];",
        "k = g; m = (a - mean(a))[k] / sd(a) + max(a) + J;",
        "for n in 1..N { m[n] = a[g[n]] - a[g[n - 1]]; } m[0] = 0.0;",
        "m = array(0..J, |j| sum(0..N, |n| if g[n] == j { a[j] } else { 0.0 }));",
        "m = array(0..N, |n| if _h[n].is_some() { a[_h[n].unwrap_or(0)] } else { 0.0 });",
        "p ~ Dirichlet([1.0; J]); z ~ Categorical(p);",
        "z ~ CategoricalLogit(a);",
        "target += sum(Categorical(softmax(a)).logp(g));",
        "c: [i64; J] ~ Multinomial(5, softmax(a));",
        "c: [f64; J] ~ ZeroSumNormal(1.0);",
        "#[bounds(0.0..)] c: [f64; J] ~ Normal(a, 1.0); d ~ Truncated(StudentT(3.0, c, 1.0), 0.0..);",
        "l: [[f64; J]; J] ~ LkjCholesky(2.0); c ~ MvNormalCholesky(a, matmul(diag(exp(a)), l)); m = matvec(l, a);",
        "c ~ MvNormal(a, eye(J)); target += MvNormalCholesky(a, eye(J)).logp(c);",
        "c ~ Mixture(softmax(a), |j| Normal(a[j], 1.0));",
        "let mut s = 0.0; for j in 0..J { s += a[j]; } m = s;",
        "let mut s = 0.0; for j in 0..J { s = max(s, a[j]); } m = s;",
        "let mut s = [0.0; N]; for j in 0..J { s += a[j] * _x[j]; } m = s;",
        "for j in 0..J { c[j] ~ Normal(a[j], 1.0); } m = cumsum(c[g]);",
    ];
    let flagged: Vec<_> = flagged.into_iter().filter(|body| uses_order_of_groups(body)).collect();
    assert_eq!(flagged, [""; 0]);
}
