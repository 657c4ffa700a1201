//! Lists of components, and point masses at zero.

use super::{assert_one_error, errors};

fn model(body: &str) -> String {
    format!(
        "model M<const N: usize, const K: usize>(x: [f64; N], m: [f64; K], cov: [[f64; K]; K]) {{
             p ~ Beta(2.0, 2.0);
             let w = [p, 1.0 - p];
             {body}
         }}"
    )
}

#[test]
fn each_mistake_has_one_error() {
    for (body, expected) in [
        ("y ~ Mixture(w, [Normal(0.0, 1.0), Flat(), Flat()]);", "has 3 components, but weights for 2"),
        ("y ~ Mixture(w, [Normal(0.0, 1.0)]);", "has 1 component, but weights for 2"),
        ("y ~ Mixture(w, [Normal(0.0, 1.0), Poisson(1.0)]);", "the discrete `Poisson` against"),
        ("y ~ Mixture(w, [Normal(0.0, 1.0), MvNormal(m, cov)]);", "`MvNormal` gives `[f64; K]`"),
        ("y ~ Mixture(w, [Dirichlet(m), Dirichlet(x)]);", "must have one shape"),
        ("y ~ Mixture(w, [Dirichlet(m), MvNormal(m, cov)]);", "different kinds of support"),
        ("y ~ Mixture(w, [Normal(x, 1.0), Cauchy(m, 1.0)]);", "this component runs over `[f64; K]`"),
        ("y ~ Mixture([x, 1.0 - x], [Normal(x, 1.0), Flat()]);", "`transpose([p, 1.0 - p])`"),
        ("y ~ Mixture(w, [0.0, Normal(0.0, 1.0)]);", "this must be one too"),
        ("y ~ Mixture(w, Normal(x, 1.0));", "or a list, `[D(..), E(..)]`"),
        ("y ~ Mixture(w, [Normal(0.0, 1.0), Cauchy(0.0, -1.0)]);", "is -1 in component 1"),
        ("y ~ Mixture(v, [Normal(0.0, 1.0), Flat()]);", "unknown name `v`"),
        ("y ~ Truncated(Mixture(w, [Normal(0.0, 1.0), Flat()]), 0.0..);", "`Flat` has no `logccdf`"),
        ("y = [Normal(0.0, 1.0), Flat()];", "it goes in `Mixture(weights, ..)`"),
        ("y ~ Hurdle(p, MvNormal(m, cov));", "single numbers, which `MvNormal` is not"),
        ("y ~ ZeroInflated(1.5, Poisson(1.0));", "needs `psi <= 1.0`"),
        ("y ~ ZeroInflated(p, 3.0);", "`base` of `ZeroInflated` is a distribution"),
    ] {
        assert_one_error(&model(body), expected);
    }
}

#[test]
fn every_form_compiles() {
    let body = "
        let parts = [Normal(x, 1.0), Cauchy(0.0, p)];
        by_row ~ Mixture(transpose([inv_logit(x), inv_logit(-x)]), parts);
        named ~ Mixture(softmax(m), [Exponential(p), VonMises(0.0, 1.0), Uniform(-p, 9.0)]);
        vector ~ Mixture(w, [MvNormal(m, cov), MvStudentT(4.0, m, cov)]);
        sized: [[f64; K]; K] ~ Mixture(w, [LkjCorr(1.0), LkjCorr(9.0)]);
        nested ~ Mixture(w, |k| Mixture(w, [Normal(k, 1.0), Laplace(k, 1.0)]));
        index ~ Mixture(w, [Categorical(softmax(m)), ZeroInflated(p, Binomial(3, p))]);
        #[ordered]
        sorted: [f64; K] ~ Mixture(w, [Normal(0.0, 1.0), Logistic(index, 1.0)]);";
    assert_eq!(errors(&model(body)), [""; 0]);
}
