use ppl::prelude::*;

model! {
    model Example<const N: usize>(#[observed] y: [f64; N]) {
        y ~ Normal(0.0, 1.0);
    }
}

fn main() {
    let _ = Example::<3>::bind(&Data::new());
}
