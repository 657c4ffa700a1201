ppl::model! {
    fn twice(x: f64) -> f64 { twice(x) + twice(x) }

    model Example() {
        mu ~ Normal(0.0, 1.0);
        target += twice(mu);
    }
}

fn main() {}
