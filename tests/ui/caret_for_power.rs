ppl::model! {
    model Example() {
        mu ~ Normal(0.0, 1.0);
        square = mu ^ 2;
    }
}

fn main() {}
