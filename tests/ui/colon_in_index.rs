ppl::model! {
    model Example<const N: usize, const K: usize>(x: [[f64; K]; N], b: [f64; K]) {
        mu = x[:, 0];
    }
}

fn main() {}
