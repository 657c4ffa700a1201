//! Latent Dirichlet allocation, with each token's topic summed out.

use ppl::prelude::*;

model! {
    /// `N` tokens of `M` documents. Each has one of `K` topics, and is one of `V` words.
    pub model Topics<const N: usize, const M: usize, const V: usize, const K: usize>(
        doc: [Idx<M>; N],
        #[observed] w: [Idx<V>; N],
    ) {
        for m in 0..M {
            theta[m] ~ Dirichlet([1.0; K]);
        }
        for k in 0..K {
            phi[k] ~ Dirichlet([1.0; V]);
        }
        for n in 0..N {
            w[n] ~ Mixture(theta[doc[n]], |k| Categorical(phi[k]));
        }
    }
}

/// Binds posteriordb's `three_men1`, for two topics.
pub fn bind(data: &Data) -> ppl::Result<Topics<DYN, DYN, DYN, DYN>> {
    let data = data.clone().one_based("doc").one_based("w").dim("K", 2);
    Topics::from_data(&data)
}
