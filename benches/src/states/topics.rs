//! Latent Dirichlet allocation, with a state for each token's topic.

use ppl::prelude::*;

model! {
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
            topic[n] ~ Categorical(theta[doc[n]]);
            w[n] ~ Categorical(phi[topic[n]]);
        }
    }
}

pub fn bind(data: &Data) -> ppl::Result<Topics<DYN, DYN, DYN, DYN>> {
    Topics::from_data(&data.clone().one_based("doc").one_based("w").dim("K", 2))
}
