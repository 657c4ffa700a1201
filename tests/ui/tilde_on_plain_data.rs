ppl::model! {
    model Example<const N: usize>(y: [f64; N]) {
        mu ~ Normal(0.0, 1.0);
        y ~ Normal(mu, 1.0);
    }
}

fn main() {}
