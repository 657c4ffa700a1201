ppl::model! {
    model Example() {
        x ~ StudentT(0.0, 1.0);
    }
}

fn main() {}
