//! A neural network with one hidden layer.

use ppl::prelude::*;

model! {
    /// Which of `K` digits an image of `M` pixels shows, through `J` hidden units.
    pub model Network<const N: usize, const M: usize, const J: usize, const K: usize>(
        x: [[f64; M]; N],
        #[observed] y: [Idx<K>; N],
    ) {
        sigma2_alpha ~ InverseGamma(0.25, 0.25 * (0.05 / (M * M)).powi(2));
        sigma2_beta ~ InverseGamma(0.25, 0.25 * (0.05 / (J * J)).powi(2));
        alpha: [[f64; J]; M] ~ Normal(0.0, sqrt(sigma2_alpha));
        beta: [[f64; K - 1]; J] ~ Normal(0.0, sqrt(sigma2_beta));
        alpha1: [f64; J] ~ Normal(0.0, 1.0);
        beta1: [f64; K - 1] ~ Normal(0.0, 1.0);
        let input = matmul(x, alpha);
        let hidden = array(0..N, |n| tanh(alpha1 + input[n]));
        let output = matmul(hidden, beta);
        for n in 0..N {
            // posteriordb fixes the first digit's logit at 1.
            y[n] ~ CategoricalLogit(array(0..K, |k| if k == 0 { 1.0 } else { beta1[k - 1] + output[n][k - 1] }));
        }
    }
}

/// Binds posteriordb's `mnist_100`, for ten hidden units.
pub fn bind(data: &Data) -> ppl::Result<Network<DYN, DYN, DYN, DYN>> {
    let data = data.clone().one_based("y").dim("J", 10);
    Network::from_data(&data)
}
