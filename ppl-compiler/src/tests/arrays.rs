//! The built-ins on arrays: each misuse is one error that says what it takes, and their adjoints are sound IR.

#[test]
fn misuses_are_explained() {
    let cases = [
        ("concat(v, m)", "`concat` takes two vectors, or two arrays whose rows have the same axes, not `[f64; N]` and"),
        ("concat(1.0, v)", "`concat` takes two vectors"),
        ("column(v, 0)", "`column` takes a matrix and an index"),
        ("column(m, 0.5)", "an index is an integer"),
        ("column([[1.0, 2.0]], 2)", "`2` is outside `0..2`"),
        ("array(0..N, |n| column(m, n))", "`n` indexes `N`, but this axis of `m[..]` is `K`"),
        ("reverse(1.0)", "`reverse` takes one array, not `f64`"),
        ("diff()", "`diff` takes one array, not nothing"),
        ("cumprod(m)", "`cumprod` takes a vector"),
        ("kron(v, m)", "`kron` takes two vectors or two matrices"),
        ("kron(v, m[0]) + v", "`[f64; N * K]` and `[f64; N]`; a `let` can give a product of axes another name"),
        ("dot(v, kron(v, diff(v)))", "`[f64; N * (N - 1)]`; a `let` can give a product of axes another name"),
        ("matrix_exp(m)", "`matrix_exp` takes a square matrix"),
        ("eigh(m).0", "`matrix` of `eigh` must be `[[f64; N]; N]`"),
        ("trace(v)", "`matrix` of `trace` is a matrix"),
        ("variance(0.., |n| v[n])", "expected a range with both ends"),
        ("eigh_table(m)", "unknown function `eigh_table`"),
    ];
    for (expression, expected) in cases {
        let header = "model Misuse<const N: usize, const K: usize>(v: [f64; N], m: [[f64; K]; N])";
        let errors = super::errors(&format!("{header} {{ a ~ Normal(sum(v), sum(m)); let _b = {expression}; }}"));
        assert!(matches!(&errors[..], [only] if only.contains(expected)), "{expression}: {errors:?}");
    }
}

#[test]
fn the_adjoint_of_a_decomposition_keeps_the_rules_wherever_it_is() {
    let root = "fn root<const K: usize>(m: [[f64; K]; K], v: [f64; K]) -> [f64; K] {
        let (values, vectors) = eigh(m);
        matvec(vectors, sqrt(values) * matvec(transpose(vectors), v))
    }";
    for body in [
        "target += sum(root(m, m[0]));",
        "for n in 0..N { target += sum(root(x[n] * m, m[0])); }",
        "target += sin(sum(0..N, |n| sum(root(x[n] * m, m[0]))));",
        "let mut v = m[0]; for n in 0..N { v = root(m + outer(v, v), x[n] * v); } target += sum(v);",
        "let v = root(m, m[0]); target += sum(x) * sum(root(m + outer(v, v), v));",
        "target += sum(x) * eigh(m).0[0];",
    ] {
        let header = "model Roots<const N: usize, const K: usize>(x: [f64; N])";
        super::steps::compile(&format!("{root} {header} {{ m: [[f64; K]; K] ~ Flat(); {body} }}"), None);
    }
}
