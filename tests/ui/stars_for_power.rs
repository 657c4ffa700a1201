ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        mu = x ** 2;
    }
}

fn main() {}
