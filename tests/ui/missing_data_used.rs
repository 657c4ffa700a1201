ppl::model! {
    model Example(x: Option<f64>) {
        mu ~ Normal(x, 1.0);
    }
}

fn main() {}
