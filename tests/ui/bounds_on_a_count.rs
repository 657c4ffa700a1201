ppl::model! {
    model Example() {
        #[bounds(1..5)]
        k ~ Poisson(3.0);
    }
}

fn main() {}
