ppl::model! {
    model Example() {
        mu ~ Normal(0.0, 1.0);
        twice = 2.0 * mu;
        twice ~ Normal(0.0, 1.0);
    }
}

fn main() {}
