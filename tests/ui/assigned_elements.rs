ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        let mut a = [0; N];
        a[0] = x[0];
        a[0][0] = 1;
        a[1..3] = 1;
    }
}

fn main() {}
