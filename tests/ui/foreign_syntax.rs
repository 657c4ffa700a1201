ppl::model! {
    model Example<const N: usize>(x: [f64; N]) {
        a = x .* x;
        b = x[0] > 0.0 ? 1.0 : 0.0;
        c = (x > 0.0) & (x < 1.0);
        d = dot(&x, &x);
        e = normal_lpdf(x | 0.0, 1.0);
        f = pm.Normal("f", 0.0, 1.0);
        for (i in 1:N) {}
    }
}

fn main() {}
