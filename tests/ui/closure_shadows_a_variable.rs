ppl::model! {
    model Example() {
        b: [f64; 3] ~ Normal(0.0, 1.0);
        total = sum(0..3, |b| b[b]);
    }
}

fn main() {}
