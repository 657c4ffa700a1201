ppl::model! {
    model Example() {
        p ~ Dirichlet(1.0);
    }
}

fn main() {}
