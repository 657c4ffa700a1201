ppl::model! {
    model Example() {
        mu ~ Normal(0.0, 1.0)
        tau ~ HalfNormal(1.0);
        z ~ Normal(mu, tau);
    }
}

fn main() {}
