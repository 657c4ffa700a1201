ppl::model! {
    model Example() {
        z ~ Normal(mu, 1.0);
        mu ~ Normal(0.0, 1.0);
    }
}

fn main() {}
