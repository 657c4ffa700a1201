crate::library! {
    /// Curves made of basis functions. Knots and ranges stay those of the fit in prediction.
    ///
    /// | Item | Gives |
    /// | --- | --- |
    /// | `bspline(x, knots, degree)` | A matrix with a row for each `x`, and `K + degree - 1` columns for `K` knots |
    /// | `even_knots(x, count)`, `quantile_knots(x, count)` | Knots from the least `x` to the greatest |
    /// | `fourier(x, period, order)` | A matrix whose `2 * order` columns are sines and cosines in turn |
    /// | `f ~ Smooth(x, slope, sigma, size)` | A penalised spline with a mean of 0 |
    /// | `m ~ Monotonic(level, effect, concentration)` | Steps that lead from 0 at the first level to `effect` at the last |
    pub mod basis {
        pub fn even_knots<const N: usize>(x: [f64; N], count: usize) -> [f64; count] {
            require count >= 2, "the knots include both ends, so there are at least 2, not {}", count;
            let (least, greatest) = (min(x), max(x));
            #[pinned]
            let knots = array(0..count, |k| if k == count - 1 { greatest } else { least + (greatest - least) * k / (count - 1) });
            knots
        }

        pub fn quantile_knots<const N: usize>(x: [f64; N], count: usize) -> [f64; count] {
            require count >= 2, "the knots include both ends, so there are at least 2, not {}", count;
            let sorted = sort(x);
            #[pinned]
            let knots = array(0..count, |k| {
                let rank = max(k * (N - 1) / max(count - 1, 1), 0.0);
                let (below, above) = (sorted[floor(rank) as usize], sorted[ceil(rank) as usize]);
                below + fract(rank) * (above - below)
            });
            knots
        }

        // The end knots count as often as the degree asks.
        fn knot<const K: usize>(knots: [f64; K], degree: usize, i: i64) -> f64 { knots[max(min(i - degree, K - 1), 0)] }

        fn share_of_span(x: f64, start: f64, end: f64) -> f64 { if end > start { (x - start) / (end - start) } else { 0.0 } }

        // The recurrence of Cox and de Boor.
        pub fn bspline<const N: usize, const K: usize>(
            x: [f64; N], knots: [f64; K], degree: usize,
        ) -> [[f64; K + degree - 1]; N] {
            require K >= 2, "the knots include both ends, so there are at least 2, not {}", K;
            require degree >= 0, "the degree cannot be negative, but it is {}", degree;
            #[pinned]
            let knots = knots;
            for k in 1..K {
                require knots[k] > knots[k - 1], "the knots must increase, but knot {} is {}, after {}", k, knots[k], knots[k - 1];
            }
            let (least, greatest, count) = (min(knots), max(knots), K + degree - 1);
            for n in 0..N {
                require least <= x[n] && x[n] <= greatest,
                    "input {} is {}, outside the knots' range of {}..{}; fit with knots that cover it", n, x[n], least, greatest;
            }
            let mut splines = array(0..N, |n| array(0..count, |i| {
                let is_inside = knot(knots, degree, i) <= x[n] && (x[n] < knot(knots, degree, i + 1) || i == count - 1);
                if is_inside { 1.0 } else { 0.0 }
            }));
            for reach in 1..degree + 1 {
                splines = array(0..N, |n| array(0..count, |i| {
                    let rising = share_of_span(x[n], knot(knots, degree, i), knot(knots, degree, i + reach));
                    let next = share_of_span(x[n], knot(knots, degree, i + 1), knot(knots, degree, i + 1 + reach));
                    rising * splines[n][i] + if i + 1 < count { (1.0 - next) * splines[n][i + 1] } else { 0.0 }
                }));
            }
            splines
        }

        pub fn fourier<const N: usize>(x: [f64; N], period: f64, order: usize) -> [[f64; 2 * order]; N] {
            let frequency = std::f64::consts::TAU / period;
            array(0..N, |n| array(0..2 * order, |k| {
                let angle = frequency * (1.0 + floor(k / 2)) * x[n];
                if k % 2 == 0 { sin(angle) } else { cos(angle) }
            }))
        }

        // The cubic B-spline on the knots -2 to 2, and its slope.
        fn bump(u: f64) -> f64 { (max(2.0 - abs(u), 0.0).powi(3) - 4.0 * max(1.0 - abs(u), 0.0).powi(3)) / 6.0 }

        fn bump_slope(u: f64) -> f64 {
            signum(u) * (2.0 * max(1.0 - abs(u), 0.0).powi(2) - 0.5 * max(2.0 - abs(u), 0.0).powi(2))
        }

        // The eigenvectors of the penalty on second differences, without the straight lines that it leaves free.
        // They are scaled so that standard normal weights give coefficients whose variances average 1.
        fn bends(size: usize) -> [[f64; size - 2]; size] {
            let differences = diff(diff(eye(size)));
            let (values, vectors) = eigh(matmul(transpose(differences), differences));
            let variance = sum(2..size, |k| 1.0 / values[k]) / size;
            array(0..size, |i| array(2..size, |k| vectors[i][k] / sqrt(values[k] * variance)))
        }

        // A P-spline (Eilers and Marx, 1996) as a mixed model. Beyond the fit's range it goes on in a straight line.
        pub submodel Smooth<const N: usize>(x: [f64; N], slope: f64, sigma: f64, size: usize) -> [f64; N] {
            require size >= 4, "`size` counts cubic B-splines, so it is at least 4, not {}", size;
            #[pinned]
            let (least, width, centre) = (min(x), max(x) - min(x), mean(x));
            require width > 0.0, "the inputs must vary, but all are {}", least;
            let splines = array(0..N, |n| {
                let place = 1.0 + (size - 3) * (x[n] - least) / width;
                let inside = clamp(place, 1.0, size - 2);
                array(0..size, |k| bump(inside - k) + (place - inside) * bump_slope(inside - k))
            });
            #[pinned]
            let means = mean(0..N, |n| splines[n]);
            z: [f64; size - 2] ~ Normal(0.0, 1.0);
            let coefficients = matvec(bends(size), sigma * z);
            slope * (x - centre) + matvec(array(0..N, |n| splines[n] - means), coefficients)
        }

        pub submodel Monotonic<const N: usize, const K: usize>(level: [Idx<K>; N], effect: f64, concentration: f64) -> [f64; N] {
            require K >= 2, "it needs at least 2 levels, but there is only {}", K;
            shares: [f64; K - 1] ~ Dirichlet([concentration; K - 1]);
            let reached = effect * concat([0.0], cumsum(shares));
            reached[level]
        }
    }
}
