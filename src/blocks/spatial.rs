use super::graph;

crate::library! {
    /// Effects of areas, of which neighbours are alike.
    ///
    /// `from` and `to` are data of type `[Idx<J>; E]`, and list each pair of neighbours once. The map may have several
    /// components, and islands.
    ///
    /// | Item | Gives |
    /// | --- | --- |
    /// | `u ~ Icar(from, to, sigma)` | The intrinsic autoregression, which sums to 0 in each component |
    /// | `u ~ Bym2(from, to, sigma, rho)` | Its scaled form, with a share `rho` of the variance, plus independent effects |
    /// | `u ~ Car(from, to, sigma, alpha)` | The proper autoregression, for `alpha` from 0 up to but not 1 |
    pub mod spatial {
        // `graph` says what these hold.
        extern fn components<const E: usize>(from: [i64; E], to: [i64; E], areas: usize) -> [Idx<areas>; areas]
            = graph::components;
        extern fn elimination<const E: usize>(from: [i64; E], to: [i64; E], areas: usize) -> [[f64; 5]; areas]
            = graph::elimination;
        extern fn multipliers<const E: usize>(from: [i64; E], to: [i64; E], areas: usize)
            -> [[f64; 2]; sum(column(elimination(from, to, areas), 2)) as usize] = graph::multipliers;
        extern fn determinant_series<const E: usize>(from: [i64; E], to: [i64; E], areas: usize) -> [f64; 66]
            = graph::determinant_series;

        // Each component's total, at the position of its first area.
        fn totals<const J: usize>(x: [f64; J], component: [Idx<J>; J]) -> [f64; J] {
            let mut total = [0.0; J];
            for j in 0..J {
                total[component[j]] += x[j];
            }
            total
        }

        // The number of areas in each area's component.
        fn sizes<const J: usize>(component: [Idx<J>; J]) -> [f64; J] { totals([1.0; J], component)[component] }

        // An island has nothing to differ from, and is left as it is.
        fn centred<const J: usize>(x: [f64; J], component: [Idx<J>; J], size: [f64; J]) -> [f64; J] {
            x - totals(x, component)[component] * if size > 1.0 { 1.0 / size } else { 0.0 }
        }

        fn roughness<const J: usize, const E: usize>(x: [f64; J], from: [Idx<J>; E], to: [Idx<J>; E]) -> f64 {
            sum(0..E, |e| (x[from[e]] - x[to[e]]).powi(2))
        }

        // The intrinsic density leaves each component's mean free. Here that has a normal prior, independent of the
        // differences, so the density is proper and centring gives the constrained one exactly.
        distribution Intrinsic<const J: usize, const E: usize>(from: [Idx<J>; E], to: [Idx<J>; E]) -> [f64; J] {
            let (component, table) = (components(from, to, J), elimination(from, to, J));
            let (size, pivot) = (sizes(component), column(table, 3));
            fn logp(x) {
                let log_determinant = sum(ln(if pivot > 0.0 { pivot } else { size }));
                let means = sum(totals(x, component).powi(2) / size);
                0.5 * (log_determinant - roughness(x, from, to) - means - J * ln(std::f64::consts::TAU))
            }
            // In the reverse of the order of elimination, each area is normal about a weighted mean of earlier ones.
            fn draw() {
                let entries = multipliers(from, to, J);
                let (z, level) = (array(0..J, |_| std_normal()), array(0..J, |_| std_normal()));
                let mut x = [0.0; J];
                for step in 0..J {
                    let j = table[step][0] as usize;
                    let start = table[j][1] as usize;
                    let expected = sum(start..start + table[j][2] as usize, |e| entries[e][1] * x[entries[e][0] as usize]);
                    x[j] = if pivot[j] > 0.0 { expected + z[j] / sqrt(pivot[j]) } else { 0.0 };
                }
                centred(x, component, size) + level[component] / sqrt(size)
            }
            fn moment() { [0.0; J] }
        }

        // A prediction applies the fit's values to this map, so it must divide and scale them as the fit's did.
        fn as_fitted<const J: usize>(of_map: [f64; J]) -> [f64; J] {
            #[pinned]
            let of_fit = of_map;
            for j in 0..J {
                require abs(of_map[j] - of_fit[j]) <= 1e-9 * of_fit[j],
                    "the edges give area {} another component or scale than in the fit; give the fit's edges", j;
            }
            of_fit
        }

        pub submodel Icar<const J: usize, const E: usize>(from: [Idx<J>; E], to: [Idx<J>; E], sigma: f64) -> [f64; J] {
            raw: [f64; J] ~ Intrinsic(from, to);
            let component = components(from, to, J);
            sigma * centred(raw, component, as_fitted(sizes(component)))
        }

        // Riebler, Sørbye, Simpson and Rue (2016), with each component scaled by itself, as Freni-Sterrantino,
        // Ventrucci and Rue (2018) advise.
        pub submodel Bym2<const J: usize, const E: usize>(
            from: [Idx<J>; E], to: [Idx<J>; E], sigma: f64, rho: f64,
        ) -> [f64; J] {
            raw: [f64; J] ~ Intrinsic(from, to);
            z: [f64; J] ~ Normal(0.0, 1.0);
            let (component, variance) = (components(from, to, J), as_fitted(column(elimination(from, to, J), 4)));
            let spatial = centred(raw, component, as_fitted(sizes(component))) / sqrt(variance);
            sigma * (sqrt(rho) * spatial + sqrt(1.0 - rho) * z)
        }

        fn degrees<const J: usize, const E: usize>(from: [Idx<J>; E], to: [Idx<J>; E]) -> [f64; J] {
            let mut degree = [0.0; J];
            for e in 0..E {
                degree[from[e]] += 1.0;
                degree[to[e]] += 1.0;
            }
            degree
        }

        // Clenshaw's recurrence sums the series.
        fn log_determinant(series: [f64; 66], alpha: f64) -> f64 {
            let (offset, count) = (series[0], series[1]);
            let place = 2.0 * ln_1p((1.0 - alpha) / offset) / ln_1p(1.0 / offset) - 1.0;
            let (mut sum, mut previous) = (0.0, 0.0);
            for k in 0..63 {
                (sum, previous) = (series[65 - k] + 2.0 * place * sum - previous, sum);
            }
            series[2] + place * sum - previous + count * ln_1p(-alpha)
        }

        distribution Proper<const J: usize, const E: usize>(from: [Idx<J>; E], to: [Idx<J>; E], alpha: f64) -> [f64; J] {
            require alpha >= 0.0 && alpha < 1.0;
            let degree = degrees(from, to);
            let own = if degree > 0.0 { (1.0 - alpha) * degree } else { 1.0 };
            fn logp(x) {
                let squares = alpha * roughness(x, from, to) + dot(own, x * x);
                0.5 * (log_determinant(determinant_series(from, to, J), alpha) - squares - J * ln(std::f64::consts::TAU))
            }
            fn draw() {
                let mut precision = diag(max(degree, 1.0));
                for e in 0..E {
                    precision[from[e]][to[e]] -= alpha;
                    precision[to[e]][from[e]] -= alpha;
                }
                solve(transpose(cholesky(precision)), array(0..J, |_| std_normal()))
            }
            fn moment() { [0.0; J] }
        }

        pub submodel Car<const J: usize, const E: usize>(
            from: [Idx<J>; E], to: [Idx<J>; E], sigma: f64, alpha: f64,
        ) -> [f64; J] {
            raw: [f64; J] ~ Proper(from, to, alpha);
            sigma * raw
        }
    }
}
