ppl::model! {
    submodel Tree() -> f64 {
        branch ~ Tree();
        branch
    }

    model Example() {
        root ~ Tree();
    }
}

fn main() {}
