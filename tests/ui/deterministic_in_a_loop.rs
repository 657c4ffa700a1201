ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        mu ~ Normal(0.0, 1.0);
        for n in 0..N {
            eta = mu * x[n];
        }
    }
}

fn main() {}
