//! Each misuse of a built-in on arrays is one error that says what it takes.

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
