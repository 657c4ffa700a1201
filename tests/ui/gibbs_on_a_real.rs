ppl::model! {
    model M() {
        #[gibbs]
        mu ~ Normal(0.0, 1.0);
    }
}

fn main() {}
