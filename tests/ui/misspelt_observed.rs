ppl::model! {
    model Example(#[observed] height: f64) {
        hieght ~ Normal(0.0, 1.0);
    }
}

fn main() {}
