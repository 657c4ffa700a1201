ppl::model! {
    model Example() {
        #[initval(random)]
        mu ~ Flat();
    }
}

fn main() {}
