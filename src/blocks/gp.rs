crate::library! {
    /// Gaussian processes, which predict at new inputs conditional on the fit.
    ///
    /// `x` is `[f64; N]` or `[[f64; D]; N]`, and `lengthscale` is one number or one for each of `D`.
    ///
    /// | Item | Gives |
    /// | --- | --- |
    /// | `exp_quad(x, amplitude, lengthscale)`, and likewise `matern12`, `matern32`, `matern52` | A covariance matrix |
    /// | `periodic(x, amplitude, lengthscale, period)`, `rational_quadratic(x, amplitude, lengthscale, alpha)` | The same |
    /// | `f ~ Latent(cov)` | The process at each point |
    /// | `y ~ Marginal(mean, cov, sigma)` | Its observations with normal noise, with the process integrated out |
    /// | `f ~ Smoothed(y, marginal)` | Draws of the process that a `Marginal` left out |
    /// | `f ~ HsgpExpQuad(x, amplitude, lengthscale, size, boundary)`, and likewise `HsgpMatern12`, `HsgpMatern32`, `HsgpMatern52` | The Hilbert-space approximation |
    pub mod gp {
        fn squared_distances<const N: usize, const D: usize>(x: [[f64; D]; N], lengthscale: [f64; D]) -> [[f64; N]; N] {
            let weight = lengthscale.powi(-2);
            array(0..N, |i| array(0..N, |j| sum(0..D, |d| weight[d] * (x[i][d] - x[j][d]).powi(2))))
        }

        pub fn exp_quad<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
        ) -> [[f64; N]; N] {
            amplitude.powi(2) * exp(-0.5 * squared_distances(x, lengthscale))
        }

        pub fn matern12<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
        ) -> [[f64; N]; N] {
            amplitude.powi(2) * exp(-sqrt(squared_distances(x, lengthscale)))
        }

        pub fn matern32<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
        ) -> [[f64; N]; N] {
            let r = sqrt(3.0 * squared_distances(x, lengthscale));
            amplitude.powi(2) * (1.0 + r) * exp(-r)
        }

        pub fn matern52<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
        ) -> [[f64; N]; N] {
            let r = sqrt(5.0 * squared_distances(x, lengthscale));
            amplitude.powi(2) * (1.0 + r + r * r / 3.0) * exp(-r)
        }

        // A product over the coordinates, since the sine of a distance is no covariance in several dimensions.
        pub fn periodic<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
            #[broadcast(D)] period: [f64; D],
        ) -> [[f64; N]; N] {
            let (weight, frequency) = (2.0 * lengthscale.powi(-2), std::f64::consts::PI / period);
            amplitude.powi(2) * array(0..N, |i| array(0..N, |j| {
                exp(-sum(0..D, |d| weight[d] * sin(frequency[d] * (x[i][d] - x[j][d])).powi(2)))
            }))
        }

        pub fn rational_quadratic<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
            alpha: f64,
        ) -> [[f64; N]; N] {
            let power = if alpha > 0.0 { alpha } else { f64::NAN };
            amplitude.powi(2) * exp(-power * ln_1p(squared_distances(x, lengthscale) * (0.5 / power)))
        }

        // Close points make a covariance singular but for rounding. The addition to a point's variance depends on
        // no other point, so further points leave the factor's earlier rows as they are.
        fn factor<const N: usize>(cov: [[f64; N]; N]) -> [[f64; N]; N] {
            cholesky(array(0..N, |i| array(0..N, |j| if i == j { (1.0 + 1e-6) * cov[i][j] + 1e-200 } else { cov[i][j] })))
        }

        fn standard_normals(size: usize) -> [f64; size] { array(0..size, |_| std_normal()) }

        // Standard normals, of which prediction keeps the fit's and draws one more for each new point.
        distribution Innovations<const N: usize>() -> [f64; N] {
            process;
            fn logp(z) { -0.5 * (dot(z, z) + N * ln(std::f64::consts::TAU)) }
            fn draw() { standard_normals(N) }
            fn conditional(z) { if is_nan(z) { standard_normals(N) } else { z } }
            fn moment() { [0.0; N] }
        }

        pub submodel Latent<const N: usize>(cov: [[f64; N]; N]) -> [f64; N] {
            z: [f64; N] ~ Innovations();
            matvec(factor(cov), z)
        }

        // With the identity's row and column, and an offset of 0, a gap has no effect on the other elements.
        fn without_gaps<const N: usize>(y: [f64; N], cov: [[f64; N]; N]) -> [[f64; N]; N] {
            array(0..N, |i| array(0..N, |j| {
                if !is_nan(y[i]) && !is_nan(y[j]) { cov[i][j] } else if i == j { 1.0 } else { 0.0 }
            }))
        }

        // What makes a draw from the prior, whose observations are `simulated`, into one given `y` (Matheron's rule).
        fn correction<const N: usize>(
            y: [f64; N], simulated: [f64; N], cov: [[f64; N]; N], with_noise: [[f64; N]; N],
        ) -> [f64; N] {
            matvec(cov, solve(without_gaps(y, with_noise), if is_nan(y) { 0.0 } else { y - simulated }))
        }

        fn plus_noise<const N: usize>(cov: [[f64; N]; N], #[broadcast(N)] sigma: [f64; N]) -> [[f64; N]; N] {
            array(0..N, |i| array(0..N, |j| if i == j { cov[i][j] + sigma[i].powi(2) } else { cov[i][j] }))
        }

        fn log_density<const N: usize>(offset: [f64; N], chol: [[f64; N]; N], count: f64) -> f64 {
            let z = solve_lower(chol, offset);
            -0.5 * (dot(z, z) + count * ln(std::f64::consts::TAU)) - sum(0..N, |n| ln(chol[n][n]))
        }

        fn is_positive_definite<const N: usize>(cov: [[f64; N]; N]) -> bool {
            let chol = cholesky(cov);
            all(0..N, |n| chol[n][n] > 0.0)
        }

        pub distribution Marginal<const N: usize>(
            #[broadcast(N)] mean: [f64; N], cov: [[f64; N]; N], #[broadcast(N)] sigma: [f64; N],
        ) -> [f64; N] {
            process;
            let with_noise = plus_noise(cov, sigma);
            require all(0..N, |n| sigma[n] > 0.0);
            require is_positive_definite(with_noise);
            fn logp(y) { log_density(y - mean, cholesky(with_noise), N) }
            fn marginal(y) {
                let count = sum(if is_nan(y) { 0.0 } else { 1.0 });
                log_density(if is_nan(y) { 0.0 } else { y - mean }, cholesky(without_gaps(y, with_noise)), count)
            }
            fn draw() { mean + matvec(cholesky(with_noise), standard_normals(N)) }
            fn conditional(y) {
                let simulated = mean + matvec(cholesky(with_noise), standard_normals(N));
                simulated + correction(y, simulated, with_noise, with_noise)
            }
            fn moment() { mean }
        }

        pub submodel Smoothed<const N: usize>(y: [f64; N], marginal: Distribution) -> [f64; N] {
            #[generated]
            z: [f64; N] ~ Normal(0.0, 1.0);
            #[generated]
            noise: [f64; N] ~ Normal(0.0, marginal.sigma);
            let free = matvec(factor(marginal.cov), z);
            free + correction(y, marginal.mean + free + noise, marginal.cov, plus_noise(marginal.cov, marginal.sigma))
        }

        // The eigenfunctions of the Laplacian on a box, and their frequencies (Solin and Särkkä, 2020).
        fn standing_waves<const N: usize, const D: usize>(
            x: [[f64; D]; N], size: usize, boundary: f64,
        ) -> ([[f64; size]; N], [[f64; D]; size]) {
            let side = round(powf(size, 1.0 / D));
            require size > 0 && round(powf(side, D)) == size,
                "`size` counts the basis functions of all {} dimensions, so it is a power such as {}, but it is {}",
                D, round(powf(10.0, D)), size;
            require boundary > 1.0, "`boundary` multiplies the range of the inputs, so it is above 1, but it is {}", boundary;
            let (least, greatest) = (min(0..N, |n| x[n]), max(0..N, |n| x[n]));
            #[pinned]
            let (centre, width) = (0.5 * (least + greatest), boundary * (greatest - least));
            let lower = centre - 0.5 * width;
            for d in 0..D {
                require width[d] > 0.0, "the inputs must vary, but coordinate {} is the same in all of them", d;
                for n in 0..N {
                    require width[d] <= 0.0 || abs(x[n][d] - centre[d]) < 0.5 * width[d],
                        "input {} has the coordinate {}, outside the approximation's box of {}..{}; fit with a larger `boundary`",
                        n, x[n][d], lower[d], lower[d] + width[d];
                }
            }
            let frequencies = array(0..size, |k| array(0..D, |d| {
                std::f64::consts::PI * (1.0 + floor(k / round(powf(side, d))) % side) / width[d]
            }));
            let waves = array(0..N, |n| array(0..size, |k| {
                prod(0..D, |d| sqrt(2.0 / width[d]) * sin(frequencies[k][d] * (x[n][d] - lower[d])))
            }));
            (waves, frequencies)
        }

        // The roots of the spectral densities, made from logarithms so that their slopes survive underflow.
        fn exp_quad_spectrum<const M: usize, const D: usize>(frequencies: [[f64; D]; M], lengthscale: [f64; D]) -> [f64; M] {
            let squares = lengthscale.powi(2);
            exp(0.25 * (sum(ln(std::f64::consts::TAU * squares)) - matvec(frequencies.powi(2), squares)))
        }

        fn matern_spectrum<const M: usize, const D: usize>(
            frequencies: [[f64; D]; M], lengthscale: [f64; D], nu: f64,
        ) -> [f64; M] {
            let (squares, power) = (lengthscale.powi(2), nu + 0.5 * D);
            let at_zero = lgamma(power) - lgamma(nu) + 0.5 * sum(ln(std::f64::consts::TAU / nu * squares));
            exp(0.5 * (at_zero - power * ln_1p(matvec(frequencies.powi(2), squares) * (0.5 / nu))))
        }

        pub submodel HsgpExpQuad<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
            size: usize,
            boundary: f64,
        ) -> [f64; N] {
            let (waves, frequencies) = standing_waves(x, size, boundary);
            z: [f64; size] ~ Normal(0.0, 1.0);
            matvec(waves, amplitude * exp_quad_spectrum(frequencies, lengthscale) * z)
        }

        pub submodel HsgpMatern12<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
            size: usize,
            boundary: f64,
        ) -> [f64; N] {
            let (waves, frequencies) = standing_waves(x, size, boundary);
            z: [f64; size] ~ Normal(0.0, 1.0);
            matvec(waves, amplitude * matern_spectrum(frequencies, lengthscale, 0.5) * z)
        }

        pub submodel HsgpMatern32<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
            size: usize,
            boundary: f64,
        ) -> [f64; N] {
            let (waves, frequencies) = standing_waves(x, size, boundary);
            z: [f64; size] ~ Normal(0.0, 1.0);
            matvec(waves, amplitude * matern_spectrum(frequencies, lengthscale, 1.5) * z)
        }

        pub submodel HsgpMatern52<const N: usize, const D: usize>(
            #[broadcast(D)] x: [[f64; D]; N],
            amplitude: f64,
            #[broadcast(D)] lengthscale: [f64; D],
            size: usize,
            boundary: f64,
        ) -> [f64; N] {
            let (waves, frequencies) = standing_waves(x, size, boundary);
            z: [f64; size] ~ Normal(0.0, 1.0);
            matvec(waves, amplitude * matern_spectrum(frequencies, lengthscale, 2.5) * z)
        }
    }
}
