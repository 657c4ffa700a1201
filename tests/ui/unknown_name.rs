ppl::model! {
    model Example() {
        sigma ~ HalfNormal(1.0);
        z ~ Normal(0.0, sigam);
    }
}

fn main() {}
