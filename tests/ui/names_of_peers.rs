ppl::model! {
    model Example() {
        a = ndtri(0.3);
        b = expit(0.3);
        c ~ LKJCorr(2.0);
        d ~ normal(0.0, 1.0);
        e = Deterministic(1.0);
        f = normal_lpdf(0.0, 0.0, 1.0);
        g = np.exp(1.0);
        h = [[1.0]].T;
    }
}

fn main() {}
