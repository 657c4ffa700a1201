ppl::model! {
    model Example() {
        sigma ~ half_normal(1.0);
    }
}

fn main() {}
