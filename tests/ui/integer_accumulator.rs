ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        let mut total = 0;
        for n in 0..N {
            total += x[n];
        }
        mu ~ Normal(total, 1.0);
    }
}

fn main() {}
