ppl::model! {
    model Example(x: Vec<f64>) {
        mu ~ Normal(mean(x), 1.0);
    }
}

fn main() {}
