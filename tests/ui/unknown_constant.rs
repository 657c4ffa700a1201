ppl::model! {
    model Example() {
        mu ~ Normal(0.0, SCALE);
    }
}

fn main() {}
