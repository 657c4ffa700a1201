ppl::library! {
    mod parts {
        fn helper(x: f64) -> f64 { x }

        pub submodel Pooled<const J: usize>(scale: f64) -> [f64; J] {
            tau ~ HalfNormal(helper(scale));
            z: [f64; J] ~ Normal(0.0, 1.0);
            tau * zz
        }
    }
}

ppl::model! {
    use crate::parts;

    model Example<const J: usize>() {
        a: [f64; J] ~ parts::Pooled(1.0);
    }
}

fn main() {
    use ppl::Model;
    let _ = Example::bind(&ppl::Data::new()).map(|model| model.sample());
}
