ppl::model! {
    model Example<const N: usize, const J: usize>(county: [f64; N], #[observed] y: [f64; N]) {
        z: [f64; J] ~ Normal(0.0, 1.0);
        y ~ Normal(z[county], 1.0);
    }
}

fn main() {}
