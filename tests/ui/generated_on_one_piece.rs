ppl::model! {
    model M() {
        x[0] ~ Normal(0.0, 1.0);
        #[generated]
        x[1] ~ Normal(x[0], 1.0);
    }
}

fn main() {}
