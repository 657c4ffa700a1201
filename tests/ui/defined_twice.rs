ppl::model! {
    model Example() {
        mu ~ Normal(0.0, 1.0);
        mu ~ Normal(1.0, 1.0);
    }
}

fn main() {}
