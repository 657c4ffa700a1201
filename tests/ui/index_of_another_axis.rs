ppl::model! {
    model Example<const N: usize, const J: usize>(#[observed] y: [f64; N]) {
        z: [f64; J] ~ Normal(0.0, 1.0);
        for n in 0..N {
            y[n] ~ Normal(z[n], 1.0);
        }
    }
}

fn main() {}
