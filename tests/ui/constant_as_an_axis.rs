ppl::model! {
    model Example() {
        z: [f64; K] ~ Normal(0.0, 1.0);
    }
}

fn main() {}
