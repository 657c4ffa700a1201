ppl::model! {
    model Example<const N: usize>() {
        let mut seen = 0.0;
        steps = array(0..N, |n| { seen += 1.0; seen });
    }
}

fn main() {}
