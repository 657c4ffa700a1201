ppl::model! {
    model Example() {
        mu ~ Normal(0.0, 1.0);
        first = mu[0];
    }
}

fn main() {}
