ppl::model! {
    model Example<const N: usize, const J: usize>(x: [f64; N]) {
        z: [f64; J] ~ Normal(0.0, 1.0);
        total = x + z;
    }
}

fn main() {}
