//! Where a model's code runs.

/// Where a model's code runs. The default is the fastest CPU backend that is compiled in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// One number at a time: the reference that the others are tested against.
    #[cfg_attr(not(feature = "simd"), default)]
    Scalar,
    /// The processor's widest vector instructions, chosen at run time.
    #[cfg(feature = "simd")]
    #[default]
    Simd,
}
