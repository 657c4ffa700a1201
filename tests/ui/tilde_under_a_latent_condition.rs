ppl::model! {
    model Example(#[observed] y: f64) {
        mu ~ Normal(0.0, 1.0);
        if mu > 0.0 {
            y ~ Normal(mu, 1.0);
        }
    }
}

fn main() {}
