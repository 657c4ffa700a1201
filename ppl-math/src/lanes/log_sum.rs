//! A sum of logarithms, kept as a product.

use super::{Mask, Real};

/// The product stays within `1 / LIMIT..LIMIT`, far from where it would lose digits.
const LIMIT: f64 = 1e270;

/// Each lane's sum of `ln(x)`, at the cost of a multiplication for each term.
#[derive(Clone, Copy, Debug)]
pub struct LogSum<R> {
    product: R,
    /// The logarithm of what has been taken out of `product`.
    rest: R,
}

impl<R: Real> LogSum<R> {
    #[inline(always)]
    pub fn new(zero: R) -> Self {
        Self { product: zero.splat(1.0), rest: zero.splat(0.0) }
    }

    /// Adds `ln(x)` in the lanes of `mask`.
    #[inline(always)]
    pub fn add(&mut self, x: R, mask: R::Mask) {
        let x = R::select(mask, x, x.splat(1.0));
        let product = self.product * x;
        let fits = x.splat(1.0 / LIMIT).less(product) & product.less(x.splat(LIMIT));
        if fits.all() {
            self.product = product;
        } else {
            std::hint::cold_path();
            *self = self.spill(x, fits);
        }
    }

    /// Takes real logarithms in the lanes where the product would leave its range, which covers
    /// every `x` that is not positive and finite.
    #[inline(always)]
    fn spill(self, x: R, fits: R::Mask) -> Self {
        x.enable(
            #[inline(always)]
            || Self {
                product: R::select(fits, self.product * x, x.splat(1.0)),
                rest: R::select(fits, self.rest, self.total() + x.ln()),
            },
        )
    }

    #[inline(always)]
    pub fn total(self) -> R {
        self.rest + self.product.ln()
    }
}
