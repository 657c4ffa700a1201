ppl::model! {
    model M(#[observed] y: f64) {
        #[generated]
        mu ~ Normal(0.0, 1.0);
        y ~ Normal(mu, 1.0);
    }
}

fn main() {}
