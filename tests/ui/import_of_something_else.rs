mod plain {}

ppl::model! {
    use crate::plain;

    model Example() {
        a ~ Flat();
    }
}

fn main() {}
