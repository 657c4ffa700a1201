ppl::model! {
    model Example() {
        let scale = 1.0;
        scale = 2.0;
        mu ~ Normal(0.0, scale);
    }
}

fn main() {}
