ppl::model! {
    model Example() {
        #[initval(tau)]
        mu ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
    }
}

fn main() {}
