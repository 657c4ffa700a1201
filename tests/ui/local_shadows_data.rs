ppl::model! {
    model Example(x: f64) {
        let x = x - 1.0;
        mu ~ Normal(x, 1.0);
    }
}

fn main() {}
