//! Start values for a whole run: the same for all chains, or one set for each.

use super::initvals::Initvals;

/// Start values for a run: one [`Initvals`], or an array, slice or `Vec` with one for each chain.
pub trait ChainInitvals: ToStarts {}

impl<T: ToStarts + ?Sized> ChainInitvals for T {}

#[derive(Clone, Debug)]
pub enum Starts {
    Shared(Initvals),
    PerChain(Vec<Initvals>),
}

impl Starts {
    /// How many chains have starts of their own, if they do.
    pub(crate) fn listed(&self) -> Option<usize> {
        match self {
            Self::PerChain(list) => Some(list.len()),
            Self::Shared(_) => None,
        }
    }
}

/// It is not exported, so no other crate can implement [`ChainInitvals`].
pub trait ToStarts {
    fn to_starts(&self) -> Starts;
}

impl ToStarts for Initvals {
    fn to_starts(&self) -> Starts {
        Starts::Shared(self.clone())
    }
}

impl ToStarts for [Initvals] {
    fn to_starts(&self) -> Starts {
        Starts::PerChain(self.to_vec())
    }
}

impl<const N: usize> ToStarts for [Initvals; N] {
    fn to_starts(&self) -> Starts {
        self.as_slice().to_starts()
    }
}

impl ToStarts for Vec<Initvals> {
    fn to_starts(&self) -> Starts {
        self.as_slice().to_starts()
    }
}

impl<T: ToStarts + ?Sized> ToStarts for &T {
    fn to_starts(&self) -> Starts {
        (**self).to_starts()
    }
}
