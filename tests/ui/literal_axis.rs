ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        z: [f64; 8] ~ Normal(x, 1.0);
    }
}

fn main() {}
