ppl::model! {
    model Example(x: [f64; N]) {
        mu ~ Normal(mean(x), 1.0);
    }
}

fn main() {}
