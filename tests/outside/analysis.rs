//! A user's program, whose model comes from the libraries of other crates.

use ppl::prelude::*;

const SCALE: f64 = 10.0;

model! {
    use effects::parts;

    model Schools<const J: usize>() {
        effect: [f64; J] ~ parts::Bent();
        target += SCALE * sum(effect);
    }
}

fn main() -> ppl::Result<()> {
    let model = Schools::bind(&Data::new().dim("J", 8))?;
    let mut gradient = [0.0; 8];
    model.density().logp_grad(&[2.0; 8], &mut gradient);
    // The slope of -2 x^2 + 30 x^3.
    assert_eq!(gradient, [-4.0 * 2.0 + 90.0 * 4.0; 8]);
    println!("the slope along effect.theta[7] is {}", gradient[7]);
    Ok(())
}
