ppl::model! {
    model Example<const N: usize>(m: [[f64; N]; N]) {
        z ~ Normal(m[0, 1], 1.0);
    }
}

fn main() {}
