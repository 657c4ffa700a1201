ppl::model! {
    model Example() {
        k ~ Poisson(3.0);
        target += sum(0..k, |i| 0.5 * i);
    }
}

fn main() {}
