ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        mu = x.iter().map(|v| v * v).sum::<f64>();
        for i in (0..N).rev() {}
    }
}

fn main() {}
