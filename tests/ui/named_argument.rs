ppl::model! {
    model Example() {
        x ~ Normal(mu = 0.0, sigma = 1.0);
    }
}

fn main() {}
