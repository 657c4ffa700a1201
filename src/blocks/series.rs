crate::library! {
    /// Time series, which `.forecast(..)` continues.
    ///
    /// | Item | Gives |
    /// | --- | --- |
    /// | `x: [f64; T] ~ RandomWalk(drift, sigma, start)` | A walk whose first value has the distribution `start` |
    /// | `x: [f64; T] ~ LocalTrend(level_sigma, slope_sigma, level_start, slope_start)` | A walk whose drift is a walk |
    /// | `x: [f64; T] ~ Seasonal(period, sigma, scale)` | A pattern that repeats, and slowly changes |
    /// | `x: [f64; T] ~ Ar(phi, sigma)` | A latent, stationary autoregression about 0 |
    /// | `y ~ ArErrors(mean, phi, sigma)` | An observed one about `mean` |
    /// | `stationary(partial)` | The `phi` that has these partial autocorrelations |
    /// | `y ~ StateSpace(mean, design, sigma, transition, state_cov, start_mean, start_cov)` | Observations of a linear-Gaussian state, which is filtered out |
    /// | `x: [[f64; S]; T] ~ Smoothed(y, system)` | Draws of that state |
    /// | `MvStateSpace`, `MvSmoothed` | The same, for a vector of observations at each time |
    pub mod series {
        use crate::blocks::kalman;

        pub submodel RandomWalk<const T: usize>(drift: f64, sigma: f64, start: Distribution) -> [f64; T] {
            first ~ start;
            z: [f64; T - 1] ~ Normal(0.0, 1.0);
            let mut walk = [first; T];
            for t in 1..T {
                walk[t] = walk[t - 1] + drift + sigma * z[t - 1];
            }
            walk
        }

        pub submodel LocalTrend<const T: usize>(
            level_sigma: f64, slope_sigma: f64, level_start: Distribution, slope_start: Distribution,
        ) -> [f64; T] {
            slope: [f64; T] ~ RandomWalk(0.0, slope_sigma, slope_start);
            first ~ level_start;
            z: [f64; T - 1] ~ Normal(0.0, 1.0);
            let mut level = [first; T];
            for t in 1..T {
                level[t] = level[t - 1] + slope[t - 1] + level_sigma * z[t - 1];
            }
            level
        }

        // Any `period` steps in a row sum to `sigma` times the last one's `z`. Two such sums differ in only two steps.
        pub submodel Seasonal<const T: usize>(period: usize, sigma: f64, scale: f64) -> [f64; T] {
            require period >= 2, "a period has at least 2 steps, not {}", period;
            before: [f64; period] ~ ZeroSumNormal(scale);
            z: [f64; T] ~ Normal(0.0, 1.0);
            let mut season = [0.0; T];
            for t in 0..T {
                let earlier = if t < period { before[t as usize] } else { season[t - period] };
                season[t] = earlier + sigma * (z[t] - if t > 0 { z[t - 1] } else { 0.0 });
            }
            season
        }

        // The recurrence of Durbin and Levinson.
        pub fn stationary<const P: usize>(#[broadcast(P)] partial: [f64; P]) -> [f64; P] {
            let mut phi = partial;
            for order in 1..P {
                phi = array(0..P, |p| if p < order { phi[p] - partial[order] * phi[order - 1 - p] } else { phi[p] });
            }
            phi
        }

        // The precision of `P` steps in a row, when `sigma` is 1 (Galbraith and Galbraith, 1974). It is positive
        // definite only if the process is stationary.
        fn stationary_precision<const P: usize>(phi: [f64; P]) -> [[f64; P]; P] {
            let polynomial = concat([1.0], -phi);
            array(0..P, |i| array(0..P, |j| sum(0..P, |k| {
                if k <= i && k <= j {
                    polynomial[i - k] * polynomial[j - k] - polynomial[P - i + k] * polynomial[P - j + k]
                } else {
                    0.0
                }
            })))
        }

        fn is_stationary<const P: usize>(phi: [f64; P]) -> bool {
            let factor = cholesky(stationary_precision(phi));
            all(0..P, |p| factor[p][p] > 0.0)
        }

        fn stationary_logp<const P: usize>(x: [f64; P], phi: [f64; P]) -> f64 {
            let precision = stationary_precision(phi);
            let factor = cholesky(precision);
            sum(0..P, |p| ln(factor[p][p])) - 0.5 * (dot(x, matvec(precision, x)) + P * ln(std::f64::consts::TAU))
        }

        fn stationary_draw<const P: usize>(phi: [f64; P]) -> [f64; P] {
            solve(transpose(cholesky(stationary_precision(phi))), standard_normals(P))
        }

        // `before` goes back in time from the step before the first.
        fn autoregress<const T: usize, const P: usize>(phi: [f64; P], before: [f64; P], z: [f64; T]) -> [f64; T] {
            let mut x = [0.0; T];
            for t in 0..T {
                x[t] = z[t] + sum(0..P, |p| phi[p] * if p < t { x[t - 1 - p] } else { before[p - t] });
            }
            x
        }

        distribution Stationary<const P: usize>(phi: [f64; P]) -> [f64; P] {
            require is_stationary(phi);
            fn logp(x) { stationary_logp(x, phi) }
            fn draw() { stationary_draw(phi) }
            fn moment() { [0.0; P] }
        }

        pub submodel Ar<const T: usize, const P: usize>(#[broadcast(P)] phi: [f64; P], sigma: f64) -> [f64; T] {
            before: [f64; P] ~ Stationary(phi);
            z: [f64; T] ~ Normal(0.0, 1.0);
            sigma * autoregress(phi, before, z)
        }

        fn standard_normals(size: usize) -> [f64; size] { array(0..size, |_| std_normal()) }

        fn standard_shocks(count: usize, size: usize) -> [[f64; size]; count] { array(0..count, |_| standard_normals(size)) }

        // Where there are gaps, it is a state space whose state is the last `P` errors.
        pub distribution ArErrors<const T: usize, const P: usize>(
            #[broadcast(T)] mean: [f64; T], #[broadcast(P)] phi: [f64; P], sigma: f64,
        ) -> [f64; T] {
            require sigma > 0.0;
            require is_stationary(phi);
            require P >= 1 && T >= P;
            let latest = array(0..P, |p| if p == 0 { 1.0 } else { 0.0 });
            let shift = array(0..P, |i| array(0..P, |j| if i == 0 { phi[j] } else if j + 1 == i { 1.0 } else { 0.0 }));
            let state_cov = sigma.powi(2) * outer(latest, latest);
            let start_cov = sigma.powi(2) * symmetric(inverse(stationary_precision(phi)));
            fn logp(y) {
                let x = y - mean;
                let squares = sum(P..T, |t| (x[t] - sum(0..P, |p| phi[p] * x[t - 1 - p])).powi(2));
                let first = array(0..P, |p| if p < T { x[p as usize] / sigma } else { 0.0 });
                stationary_logp(first, phi) - T * ln(sigma) - 0.5 * (squares / sigma.powi(2) + (T - P) * ln(std::f64::consts::TAU))
            }
            fn marginal(y) { kalman::log_density(y, mean, [latest; T], [0.0; T], 1, shift, state_cov, [0.0; P], start_cov) }
            fn draw() { mean + sigma * autoregress(phi, stationary_draw(phi), standard_normals(T)) }
            fn conditional(y) {
                let shocks = standard_shocks(T, P);
                kalman::simulate_given(y, shocks, [0.0; T], mean, latest, 0.0, 1, shift, state_cov, [0.0; P], start_cov).1
            }
            fn moment() { mean }
        }

        fn symmetric<const S: usize>(matrix: [[f64; S]; S]) -> [[f64; S]; S] { 0.5 * (matrix + transpose(matrix)) }

        pub distribution StateSpace<const T: usize, const S: usize>(
            #[broadcast(T)] mean: [f64; T],
            #[broadcast(T)] design: [[f64; S]; T],
            #[broadcast(T)] sigma: [f64; T],
            transition: [[f64; S]; S],
            state_cov: [[f64; S]; S],
            start_mean: [f64; S],
            start_cov: [[f64; S]; S],
        ) -> [f64; T] {
            require all(0..T, |t| sigma[t] >= 0.0);
            require kalman::is_covariance(state_cov);
            require kalman::is_covariance(start_cov);
            fn logp(y) { kalman::log_density(y, mean, design, sigma, 1, transition, state_cov, start_mean, start_cov) }
            fn marginal(y) { kalman::log_density(y, mean, design, sigma, 1, transition, state_cov, start_mean, start_cov) }
            fn draw() {
                let (shocks, noise) = (standard_shocks(T, S), standard_normals(T));
                kalman::simulate(shocks, noise, mean, design, sigma, 1, transition, state_cov, start_mean, start_cov).1
            }
            fn conditional(y) {
                let (shocks, noise) = (standard_shocks(T, S), standard_normals(T));
                kalman::simulate_given(y, shocks, noise, mean, design, sigma, 1, transition, state_cov, start_mean, start_cov).1
            }
            fn moment() { mean }
        }

        pub submodel Smoothed<const T: usize, const S: usize>(y: [f64; T], system: Distribution) -> [[f64; S]; T] {
            #[generated]
            shocks: [[f64; S]; T] ~ Normal(0.0, 1.0);
            #[generated]
            noise: [f64; T] ~ Normal(0.0, 1.0);
            kalman::simulate_given(
                y, shocks, noise, system.mean, system.design, system.sigma, 1,
                system.transition, system.state_cov, system.start_mean, system.start_cov,
            ).0
        }

        // The filter takes the elements of each time's observation one after another.
        fn in_turn<const T: usize, const D: usize>(table: [[f64; D]; T]) -> [f64; T * D] {
            array(0..T * D, |k| table[k.div_euclid(D)][k % D])
        }

        fn rows_in_turn<const T: usize, const D: usize, const S: usize>(table: [[[f64; S]; D]; T]) -> [[f64; S]; T * D] {
            array(0..T * D, |k| table[k.div_euclid(D)][k % D])
        }

        fn mv_given<const T: usize, const D: usize, const S: usize>(
            y: [[f64; D]; T], shocks: [[f64; S]; T], noise: [[f64; D]; T],
            #[broadcast(T)] mean: [[f64; D]; T], #[broadcast(T)] design: [[[f64; S]; D]; T], #[broadcast(D)] sigma: [f64; D],
            transition: [[f64; S]; S], state_cov: [[f64; S]; S], start_mean: [f64; S], start_cov: [[f64; S]; S],
        ) -> ([[f64; S]; T], [[f64; D]; T]) {
            let (states, observations) = kalman::simulate_given(
                in_turn(y), rows_in_turn(array(0..T, |t| [shocks[t]; D])), in_turn(noise),
                in_turn(mean), rows_in_turn(design), in_turn([sigma; T]), D, transition, state_cov, start_mean, start_cov,
            );
            (array(0..T, |t| states[t * D]), array(0..T, |t| array(0..D, |d| observations[t * D + d])))
        }

        pub distribution MvStateSpace<const T: usize, const D: usize, const S: usize>(
            #[broadcast(T)] mean: [[f64; D]; T],
            #[broadcast(T)] design: [[[f64; S]; D]; T],
            #[broadcast(D)] sigma: [f64; D],
            transition: [[f64; S]; S],
            state_cov: [[f64; S]; S],
            start_mean: [f64; S],
            start_cov: [[f64; S]; S],
        ) -> [[f64; D]; T] {
            require all(0..D, |d| sigma[d] >= 0.0);
            require kalman::is_covariance(state_cov);
            require kalman::is_covariance(start_cov);
            let (means, rows, sigmas) = (in_turn(mean), rows_in_turn(design), in_turn([sigma; T]));
            fn logp(y) { kalman::log_density(in_turn(y), means, rows, sigmas, D, transition, state_cov, start_mean, start_cov) }
            fn marginal(y) { kalman::log_density(in_turn(y), means, rows, sigmas, D, transition, state_cov, start_mean, start_cov) }
            fn draw() {
                let (shocks, noise) = (standard_shocks(T * D, S), standard_normals(T * D));
                let drawn = kalman::simulate(shocks, noise, means, rows, sigmas, D, transition, state_cov, start_mean, start_cov).1;
                array(0..T, |t| array(0..D, |d| drawn[t * D + d]))
            }
            fn conditional(y) {
                let (shocks, noise) = (standard_shocks(T, S), standard_shocks(T, D));
                mv_given(y, shocks, noise, mean, design, sigma, transition, state_cov, start_mean, start_cov).1
            }
            fn moment() { mean }
        }

        pub submodel MvSmoothed<const T: usize, const D: usize, const S: usize>(
            y: [[f64; D]; T], system: Distribution,
        ) -> [[f64; S]; T] {
            #[generated]
            shocks: [[f64; S]; T] ~ Normal(0.0, 1.0);
            #[generated]
            noise: [[f64; D]; T] ~ Normal(0.0, 1.0);
            mv_given(
                y, shocks, noise, system.mean, system.design, system.sigma,
                system.transition, system.state_cov, system.start_mean, system.start_cov,
            ).0
        }
    }
}
