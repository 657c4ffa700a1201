ppl::model! {
    model Example() {
        x ~ Normal(Normal(0.0, 1.0), 1.0);
    }
}

fn main() {}
