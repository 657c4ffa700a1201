ppl::model! {
    model Example() {
        #[orderd]
        mu: [f64; 2] ~ Normal(0.0, 1.0);
    }
}

fn main() {}
