crate::library! {
    /// The filter and the simulation smoother of a linear-Gaussian state space.
    ///
    /// Observations are single numbers, which are NaN where missing. The state moves after every `per_step` of them,
    /// so that a vector is observed one element at a time and no matrix is inverted (Durbin and Koopman, 2012, 6.4).
    pub mod kalman {
        // A covariance may be singular, as it is for a state that nothing pushes.
        fn root<const S: usize>(cov: [[f64; S]; S]) -> [[f64; S]; S] {
            cholesky(array(0..S, |i| array(0..S, |j| if i == j { (1.0 + 1e-12) * cov[i][j] + 1e-200 } else { cov[i][j] })))
        }

        pub fn is_covariance<const S: usize>(cov: [[f64; S]; S]) -> bool {
            let factor = root(cov);
            all(0..S, |s| factor[s][s] > 0.0)
        }

        fn begins_step(k: i64, per_step: usize) -> bool { if per_step == 1 { true } else { k % max(per_step, 1) == 0 } }

        // For each observation: the error of its prediction, the precision of that, and the gain. All are 0 at a gap.
        fn filter<const K: usize, const S: usize>(
            y: [f64; K], mean: [f64; K], design: [[f64; S]; K], sigma: [f64; K], per_step: usize,
            transition: [[f64; S]; S], state_cov: [[f64; S]; S], start_mean: [f64; S], start_cov: [[f64; S]; S],
        ) -> ([f64; K], [f64; K], [[f64; S]; K]) {
            let (mut state, mut cov) = (start_mean, start_cov);
            let (mut errors, mut precisions, mut gains) = ([0.0; K], [0.0; K], [[0.0; S]; K]);
            for k in 0..K {
                let spread = matvec(cov, design[k]);
                let error = if is_nan(y[k]) { 0.0 } else { y[k] - mean[k] - dot(design[k], state) };
                let precision = if is_nan(y[k]) { 0.0 } else { 1.0 / (dot(design[k], spread) + sigma[k].powi(2)) };
                let gain = precision * spread;
                errors[k] = error;
                precisions[k] = precision;
                gains[k] = gain;
                state = state + error * gain;
                cov = cov - outer(gain, spread);
                if begins_step(k + 1, per_step) {
                    state = matvec(transition, state);
                    let moved = matmul(matmul(transition, cov), transpose(transition));
                    // No observation damps the asymmetry that rounding leaves.
                    cov = 0.5 * (moved + transpose(moved)) + state_cov;
                }
            }
            (errors, precisions, gains)
        }

        pub fn log_density<const K: usize, const S: usize>(
            y: [f64; K], mean: [f64; K], design: [[f64; S]; K], sigma: [f64; K], per_step: usize,
            transition: [[f64; S]; S], state_cov: [[f64; S]; S], start_mean: [f64; S], start_cov: [[f64; S]; S],
        ) -> f64 {
            let (errors, precisions, _) = filter(y, mean, design, sigma, per_step, transition, state_cov, start_mean, start_cov);
            0.5 * sum(0..K, |k| {
                if is_nan(y[k]) { 0.0 } else { ln(precisions[k] / std::f64::consts::TAU) - precisions[k] * errors[k].powi(2) }
            })
        }

        // The state at each observation. It is `start` plus `first` times a push, and then gains `later` times each push.
        fn propagate<const K: usize, const S: usize>(
            pushes: [[f64; S]; K], per_step: usize, transition: [[f64; S]; S], later: [[f64; S]; S],
            start: [f64; S], first: [[f64; S]; S],
        ) -> [[f64; S]; K] {
            let (mut state, mut states) = (start, [[0.0; S]; K]);
            for k in 0..K {
                if k == 0 {
                    state = state + matvec(first, pushes[k]);
                } else if begins_step(k, per_step) {
                    state = matvec(transition, state) + matvec(later, pushes[k]);
                }
                states[k] = state;
            }
            states
        }

        // The states and observations that these standard normals give.
        pub fn simulate<const K: usize, const S: usize>(
            shocks: [[f64; S]; K], noise: [f64; K], mean: [f64; K], design: [[f64; S]; K], sigma: [f64; K], per_step: usize,
            transition: [[f64; S]; S], state_cov: [[f64; S]; S], start_mean: [f64; S], start_cov: [[f64; S]; S],
        ) -> ([[f64; S]; K], [f64; K]) {
            let states = propagate(shocks, per_step, transition, root(state_cov), start_mean, root(start_cov));
            (states, array(0..K, |k| mean[k] + dot(design[k], states[k]) + sigma[k] * noise[k]))
        }

        // The same given `y`: a simulation, plus the smoothed mean of how it differs from `y` (Durbin and Koopman, 2002).
        pub fn simulate_given<const K: usize, const S: usize>(
            y: [f64; K], shocks: [[f64; S]; K], noise: [f64; K],
            #[broadcast(K)] mean: [f64; K], #[broadcast(K)] design: [[f64; S]; K], #[broadcast(K)] sigma: [f64; K],
            per_step: usize,
            transition: [[f64; S]; S], state_cov: [[f64; S]; S], start_mean: [f64; S], start_cov: [[f64; S]; S],
        ) -> ([[f64; S]; K], [f64; K]) {
            let (free, simulated) =
                simulate(shocks, noise, mean, design, sigma, per_step, transition, state_cov, start_mean, start_cov);
            let (errors, precisions, gains) =
                filter(y, simulated, design, sigma, per_step, transition, state_cov, [0.0; S], start_cov);
            let (mut pull, mut pulls) = ([0.0; S], [[0.0; S]; K]);
            for back in 0..K {
                let k = K - 1 - back;
                if begins_step(k + 1, per_step) {
                    pull = matvec(transpose(transition), pull);
                }
                pull = pull + design[k] * (precisions[k] * errors[k] - dot(gains[k], pull));
                pulls[k] = pull;
            }
            let shift = propagate(pulls, per_step, transition, state_cov, [0.0; S], start_cov);
            (free + shift, array(0..K, |k| if is_nan(y[k]) { simulated[k] + dot(design[k], shift[k]) } else { y[k] }))
        }
    }
}
