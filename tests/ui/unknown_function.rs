ppl::model! {
    model Example() {
        mu ~ Normal(0.0, 1.0);
        p = invlogit(mu);
    }
}

fn main() {}
