ppl::library! {
    mod parts {
        fn helper(x: f64) -> f64 { x }

        pub submodel Pooled<const J: usize>(scale: f64) -> [f64; J] {
            tau ~ HalfNormal(helper(scale));
            z: [f64; J] ~ Normal(0.0, 1.0);
            tau * z
        }
    }
}

ppl::model! {
    use crate::parts;

    model Example(#[observed] y: [f64; 3]) {
        a = parts::helper(1.0);
        b ~ parts::Pooled(1.0);
        c = parts::Pooled(1.0);
        d: [f64; 3] ~ parts::Poled(1.0);
        e: [f64; 3] ~ parts::Pooled(1.0);
        f = e.sigma;
        #[ordered]
        g: [f64; 3] ~ parts::Pooled(1.0);
        h = libm::erf(1.0);
        y ~ parts::Pooled(1.0);
    }
}

fn main() {}
