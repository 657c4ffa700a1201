ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        a ~ Normal(0.0, 1.0, shape = 3);
        b ~ Normal(0.0, 1.0, observed = x);
        c ~ Normal(0.0, 1.0, initval = 0.5);
        d = sum(x, axis = 0);
    }
}

fn main() {}
