ppl::model! {
    model Example<const N: usize, const J: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        mu ~ Normall(0.0, 1.0);
        sigma ~ HalfNormal(0.0, 1.0);
        z: [f64; J] ~ Normal(0.0, 1.0);
        let eta = z * x;
        y ~ Normal(mu + eta + offset, sigma);
    }
}

fn main() -> ppl::Result<()> {
    use ppl::Model;
    Example::<_, 3>::new([1.0], [2.0])?.sample().run().map(drop)
}
