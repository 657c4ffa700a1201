ppl::model! {
    model Example() {
        s ~ HalfFlat();
        ln(s) ~ Normal(0.0, 1.0);
    }
}

fn main() {}
