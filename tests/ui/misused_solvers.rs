ppl::model! {
    model Example<const N: usize>(day: [f64; N]) {
        k ~ Exponential(1.0);
        a = ode([1.0, 0.0], 0.0, day, |y| -k * y);
        b = ode([1.0, 0.0], 0.0, day, |t, y| [-k * y[0]]);
        c = ode([1.0, 0.0], day, 0.0, |t, y| -k * y);
        d = root(0.0.., |x| x - k);
        e = integral(0.0..1.0, |x| x * day);
        #[solver(rtoll = 1e-8)]
        f = integral(0.0..k, |x| x);
        #[solver(rtol = 1e-20)]
        g = integral(0.0..k, |x| x);
        #[solver(stiff)]
        h = root(0.0..1.0, |x| x - k);
        #[solver(atol = k)]
        i = ode(1.0, 0.0, day, |t, y| -y);
        #[solver(rtol = 1e-8)]
        j = 2.0 * k;
    }
}

fn main() {}
