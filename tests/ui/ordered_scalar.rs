ppl::model! {
    model Example() {
        #[ordered]
        mu ~ Normal(0.0, 1.0);
    }
}

fn main() {}
