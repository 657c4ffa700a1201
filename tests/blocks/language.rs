//! What the blocks asked of the language, in a model of one's own.

use ppl::prelude::*;

use crate::support::*;

fn ranks(x: &[f64], count: usize) -> Result<Vec<f64>, String> {
    if x.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err("two values are tied".to_owned());
    }
    Ok(x.iter().take(count.min(3)).map(|own| x.iter().filter(|&other| other < own).count() as f64).collect())
}

model! {
    extern fn rank<const N: usize>(x: [f64; N], count: usize) -> [i64; count] = ranks;

    fn total<const N: usize, const D: usize>(#[broadcast(D)] x: [[f64; D]; N], #[broadcast(D)] weight: [f64; D]) -> f64 {
        sum(matvec(x, weight)) + D
    }

    model Ranked<const N: usize>(x: [f64; N]) {
        for n in 0..N {
            require x[n] < 10.0, "`x[{}]` is {}, which is too large", n, x[n];
        }
        let require = 2.0;
        order = rank(x, N);
        totals = [total(x, require), total(array(0..N, |n| [x[n]; 3]), { require })];
    }
}

#[test]
fn rust_makes_data_and_arguments_broadcast() {
    let point = Ranked::<DYN>::new(vec![3.0, 1.0, 2.0]).unwrap().initial_point().run().unwrap();
    assert_eq!((point.order, point.totals), (vec![2, 0, 1], vec![13.0, 39.0]));
}

#[test]
fn data_is_refused_with_the_authors_words() {
    assert_refused(Ranked::<DYN>::new(vec![1.0, 12.5]), "`x[1]` is 12.5, which is too large");
    assert_refused(Ranked::<DYN>::new(vec![1.0, 1.0]), "`rank`: two values are tied");
    assert_refused(Ranked::<DYN>::new(vec![1.0, 2.0, 3.0, 4.0]), "`rank` gave 3 numbers, but its type has 4");
}
