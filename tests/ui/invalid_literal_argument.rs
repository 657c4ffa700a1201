ppl::model! {
    model Example() {
        x ~ Normal(0.0, -1.0);
    }
}

fn main() {}
