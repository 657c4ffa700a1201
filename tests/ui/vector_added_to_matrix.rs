ppl::model! {
    model Example<const N: usize>(m: [[f64; N]; N]) {
        z: [f64; N] ~ Normal(0.0, 1.0);
        shifted = m + z;
    }
}

fn main() {}
