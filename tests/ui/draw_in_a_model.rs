ppl::model! {
    model Example() {
        z = Beta(1.0, 2.0).draw();
    }
}

fn main() {}
