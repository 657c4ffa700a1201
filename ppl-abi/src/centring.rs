//! The sampler's own coordinates for latents that have a location and a scale.

/// The name by which `#[without(..)]` leaves the kernels out.
pub const CENTRING: &str = "centring";

/// How the model states such a latent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `theta ~ Normal(mu, tau)`: its coordinate is `theta`.
    Centred,
    /// `theta = mu + tau * z`: its coordinate is `z`.
    NonCentred,
}

/// An array with one entry for each unconstrained coordinate.
///
/// The first three are the weights. They stand for the rest of the density, taken as a function of
/// `theta` to be `exp((pull * theta - data * theta² / 2) / prior)`. With `data` and `pull` at 0 the
/// sampler moves `z`, and with `prior` at 0 it moves `theta`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Prior,
    Data,
    Pull,
    /// `1 / sqrt(prior + data * scale²)`.
    Root,
    Location,
    Scale,
    /// A slope along the model's coordinate.
    Slope,
}

impl Part {
    pub const ALL: [Self; 7] =
        [Self::Prior, Self::Data, Self::Pull, Self::Root, Self::Location, Self::Scale, Self::Slope];
}
