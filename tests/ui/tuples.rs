ppl::model! {
    fn split(x: f64) -> (f64, f64) {
        (floor(x), fract(x))
    }

    model Example() {
        let (a, b, c) = split(1.5);
        let mut pair = split(1.5);
        d = split(1.5).2;
        e ~ Normal(split(1.5), 1.0);
        f: (f64, f64) ~ Flat();
    }
}

fn main() {}
