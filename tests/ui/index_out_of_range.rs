ppl::model! {
    model Example() {
        z: [f64; 3] ~ Normal(0.0, 1.0);
        last = z[3];
    }
}

fn main() {}
