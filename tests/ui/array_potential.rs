ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        mu ~ Normal(0.0, 1.0);
        target += Normal(mu, 1.0).logp(x);
    }
}

fn main() {}
