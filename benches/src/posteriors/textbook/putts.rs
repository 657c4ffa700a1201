//! The geometry of golf.

use ppl::prelude::*;

model! {
    /// A putt drops if its angle is within `angle`, and it would roll between 0 and 3 feet past the hole.
    /// The player aims for 1 foot past.
    pub model Putts<const N: usize>(feet: [f64; N], angle: [f64; N], tries: [i64; N], #[observed] holed: [i64; N]) {
        sigma_angle ~ HalfNormal(0.1);
        sigma_length ~ HalfNormal(0.5);
        let straight = 2.0 * ndtr(angle / sigma_angle) - 1.0;
        let spread = (feet + 1.0) * sigma_length;
        holed ~ Binomial(tries, straight * (ndtr(2.0 / spread) - ndtr(-1.0 / spread)));
    }
}

/// Binds the simulated data.
pub fn bind(data: &Data) -> ppl::Result<Putts<DYN>> {
    Putts::from_data(data)
}
