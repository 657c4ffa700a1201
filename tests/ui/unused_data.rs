#![deny(warnings)]

ppl::model! {
    model Example(scale: f64, age: f64) {
        mu ~ Normal(0.0, scale);
    }
}

fn main() {}
