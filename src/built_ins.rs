//! The built-ins of the model language, for editors. To rustc this module is empty.
//!
//! Do not edit it: `UPDATE_EXPECT=1 cargo test -p ppl-compiler` makes it from the definitions in `ppl-compiler/library`.

ppl_macros::__built_ins! {
    // ppl-compiler/library/intrinsics.ppl

    /// The absolute value. Its slope at 0 is 1.
    fn abs(x: f64) -> f64;
    /// The square root.
    fn sqrt(x: f64) -> f64;
    /// e to the power `x`.
    fn exp(x: f64) -> f64;
    /// The natural logarithm.
    fn ln(x: f64) -> f64;
    /// ln(1 + x), which keeps its digits near 0.
    fn ln_1p(x: f64) -> f64;
    /// Rounds down.
    fn floor(x: f64) -> f64;
    /// `x`, with slope 0. Use it only where the result does not depend on it.
    fn detach(x: f64) -> f64;
    /// `x` to a whole power.
    fn powi(x: f64, n: i64) -> f64;
    /// `x` to the power `y`.
    fn powf(x: f64, y: f64) -> f64;
    /// The quotient of Euclidean division, which is an integer if both are.
    fn div_euclid(a: f64, b: f64) -> f64;
    /// The remainder of Euclidean division, which is never negative.
    fn rem_euclid(a: f64, b: f64) -> f64;
    /// The lesser of two. `min(x)` is the least element of an array, and `min(a..b, |i| e)` the least over a range.
    fn min(a: f64, b: f64) -> f64;
    /// The greater of two. `max(x)` is the greatest element of an array, and `max(a..b, |i| e)` the greatest over a range.
    fn max(a: f64, b: f64) -> f64;
    /// The sum of all elements. `sum(a..b, |i| e)` sums over a range.
    fn sum(x: Array) -> f64;
    /// The product of all elements. `prod(a..b, |i| e)` multiplies over a range.
    fn prod(x: Array) -> f64;
    /// The mean of all elements. `mean(a..b, |i| e)` is the mean over a range.
    fn mean(x: Array) -> f64;
    /// `array(a..b, |i| e)` has an element for each `i`, and is indexed from 0.
    fn array(range: Range, element: Closure) -> Array;
    /// `all(a..b, |i| c)` is whether `c` holds for every `i`.
    fn all(range: Range, condition: Closure) -> bool;
    /// `any(a..b, |i| c)` is whether `c` holds for some `i`.
    fn any(range: Range, condition: Closure) -> bool;
    /// `first(a..b, |i| e)` is the first `e` that is not NaN.
    fn first(range: Range, value: Closure) -> f64;
    /// The extent of the first axis.
    fn len(x: Array) -> i64;
    /// `a` and then `b`, along the first axis.
    fn concat(a: Array, b: Array) -> Array;
    /// The array backwards, along the first axis.
    fn reverse(x: Array) -> Array;
    /// `x[i + 1] - x[i]`, along the first axis.
    fn diff(x: Array) -> Array;
    /// The running sums.
    fn cumsum<const N: usize>(x: [f64; N]) -> [f64; N];
    /// The running products.
    fn cumprod<const N: usize>(x: [f64; N]) -> [f64; N];
    /// The elements in increasing order. It is for data, and for a distribution's `draw`.
    fn sort<const N: usize>(x: [f64; N]) -> [f64; N];
    /// The matrix with its rows as columns.
    fn transpose<const N: usize, const K: usize>(matrix: [[f64; K]; N]) -> [[f64; N]; K];
    /// Column `k`, counted from 0.
    fn column<const N: usize, const K: usize>(matrix: [[f64; K]; N], k: Idx<K>) -> [f64; N];
    /// The matrix with this diagonal. Of a square matrix, it gives the diagonal.
    fn diag<const K: usize>(x: [f64; K]) -> [[f64; K]; K];
    /// The identity matrix.
    fn eye(size: usize) -> [[f64; size]; size];
    /// The product of two matrices.
    fn matmul<const N: usize, const K: usize, const M: usize>(a: [[f64; K]; N], b: [[f64; M]; K]) -> [[f64; M]; N];
    /// The Kronecker product of two matrices, or of two vectors.
    fn kron(a: Array, b: Array) -> Array;
    /// The lower Cholesky factor of a symmetric, positive definite matrix.
    fn cholesky<const K: usize>(matrix: [[f64; K]; K]) -> [[f64; K]; K];
    /// The `x` for which `a` times `x` is `b`, which may also be a matrix.
    fn solve<const K: usize>(a: [[f64; K]; K], b: [f64; K]) -> [f64; K];
    /// As `solve`, for a lower triangular matrix.
    fn solve_lower<const K: usize>(lower: [[f64; K]; K], b: [f64; K]) -> [f64; K];
    /// The log of the determinant's absolute value.
    fn log_det<const K: usize>(matrix: [[f64; K]; K]) -> f64;
    /// The matrix exponential.
    fn matrix_exp<const K: usize>(matrix: [[f64; K]; K]) -> [[f64; K]; K];
    /// `ode(start, t0, times, |t, y| slope)` solves a differential equation, and has the state at each time.
    fn ode(start: Array, t0: f64, times: Array, slope: Closure) -> Array;
    /// `root(a..b, |x| e)` is a zero between ends at which `e` has opposite signs.
    fn root(bracket: Range, function: Closure) -> f64;
    /// `solve_system(guess, |x| residuals)` is a point near `guess` where all residuals are 0.
    fn solve_system(guess: Array, residuals: Closure) -> Array;
    /// `integral(a..b, |x| e)` integrates `e`. An end that is left out is infinite.
    fn integral(range: Range, integrand: Closure) -> f64;
    /// The log density, with one value for each event of `x`.
    fn logp(distribution: Distribution, x: f64) -> f64;
    /// ln P(X ≤ x).
    fn logcdf(distribution: Distribution, x: f64) -> f64;
    /// ln P(X > x).
    fn logccdf(distribution: Distribution, x: f64) -> f64;
    /// A fresh draw. Only another distribution's `draw` can ask for one.
    fn draw(distribution: Distribution) -> f64;
    /// The value at which a latent starts by default.
    fn moment(distribution: Distribution) -> f64;
    /// The lower end of the support.
    fn lower(distribution: Distribution) -> f64;
    /// The upper end of the support.
    fn upper(distribution: Distribution) -> f64;
    /// Whether its values are integers.
    fn is_discrete(distribution: Distribution) -> bool;
    /// Whether it has a `logcdf`.
    fn has_logcdf(distribution: Distribution) -> bool;
    /// Whether it is the normal distribution.
    fn is_gaussian(distribution: Distribution) -> bool;
    /// Whether the data has this element.
    fn is_some(x: Option<f64>) -> bool;
    /// Whether this element is missing from the data.
    fn is_none(x: Option<f64>) -> bool;
    /// The element, or `fallback` where it is missing.
    fn unwrap_or(x: Option<f64>, fallback: f64) -> f64;
    /// An index into the axis `J`, counted from 0.
    type Idx<const J: usize>;
    /// A distribution with its arguments, such as `Normal(0.0, 1.0)`.
    type Distribution;
    /// `K` distributions: `|k| D(..)`, or a list such as `[D(..), E(..)]`.
    type Components<const K: usize>;
    /// `a..b`
    type Range;
    /// In the signature of a built-in, an array with any axes.
    type Array;
    /// In the signature of a built-in, a function that is written in place, such as `|i| x[i]`.
    type Closure;

    // ppl-compiler/library/builtins.ppl

    /// e^x - 1, which keeps its digits near 0.
    fn exp_m1(x: f64) -> f64;
    /// The sine of an angle in radians.
    fn sin(x: f64) -> f64;
    /// The cosine of an angle in radians.
    fn cos(x: f64) -> f64;
    /// The tangent of an angle in radians.
    fn tan(x: f64) -> f64;
    /// The inverse sine, in radians.
    fn asin(x: f64) -> f64;
    /// The inverse cosine, in radians.
    fn acos(x: f64) -> f64;
    /// The inverse tangent, in radians.
    fn atan(x: f64) -> f64;
    /// The angle of the point (x, y), from -π to π.
    fn atan2(y: f64, x: f64) -> f64;
    /// The hyperbolic sine.
    fn sinh(x: f64) -> f64;
    /// The hyperbolic cosine.
    fn cosh(x: f64) -> f64;
    /// The hyperbolic tangent.
    fn tanh(x: f64) -> f64;
    /// The cube root.
    fn cbrt(x: f64) -> f64;
    /// sqrt(x² + y²), without overflow in the squares.
    fn hypot(x: f64, y: f64) -> f64;
    /// The nearest whole number. Halves go away from 0.
    fn round(x: f64) -> f64;
    /// The nearest whole number. Halves go to the even one.
    fn round_ties_even(x: f64) -> f64;
    /// Rounds up.
    fn ceil(x: f64) -> f64;
    /// Rounds towards 0.
    fn trunc(x: f64) -> f64;
    /// `x - trunc(x)`.
    fn fract(x: f64) -> f64;
    /// -1 for a negative number, and otherwise 1.
    fn signum(x: f64) -> f64;
    /// The size of `x`, with the sign of `sign`.
    fn copysign(x: f64, sign: f64) -> f64;
    /// 1 / x.
    fn recip(x: f64) -> f64;
    /// `x * a + b`.
    fn mul_add(x: f64, a: f64, b: f64) -> f64;
    /// The number halfway between two.
    fn midpoint(a: f64, b: f64) -> f64;
    /// `x`, or the nearer bound if it is outside them.
    fn clamp(x: f64, lower: f64, upper: f64) -> f64;
    /// 2 to the power `x`.
    fn exp2(x: f64) -> f64;
    /// The logarithm to a base. The natural one is `ln`.
    fn log(x: f64, base: f64) -> f64;
    /// The logarithm to base 2.
    fn log2(x: f64) -> f64;
    /// The logarithm to base 10.
    fn log10(x: f64) -> f64;
    /// Radians as degrees.
    fn to_degrees(x: f64) -> f64;
    /// Degrees as radians.
    fn to_radians(x: f64) -> f64;
    /// Whether it is NaN.
    fn is_nan(x: f64) -> bool;
    /// Whether it is neither infinite nor NaN.
    fn is_finite(x: f64) -> bool;
    /// Whether it is plus or minus infinity.
    fn is_infinite(x: f64) -> bool;
    /// The inverse hyperbolic sine.
    fn asinh(x: f64) -> f64;
    /// The inverse hyperbolic cosine.
    fn acosh(x: f64) -> f64;
    /// The inverse hyperbolic tangent.
    fn atanh(x: f64) -> f64;
    /// ln(1 + e^x).
    fn softplus(x: f64) -> f64;
    /// 1 / (1 + e^-x), the probability with these log odds.
    fn inv_logit(x: f64) -> f64;
    /// ln(p / (1 - p)), the log odds.
    fn logit(p: f64) -> f64;
    /// x ln(y), which is 0 where `x` is.
    fn xlogy(x: f64, y: f64) -> f64;
    /// x ln(1 + y), which is 0 where `x` is.
    fn xlog1py(x: f64, y: f64) -> f64;
    /// ln(e^a + e^b), without overflow.
    fn log_add_exp(a: f64, b: f64) -> f64;
    /// The log of the sum of `exp(x)`, without overflow. It also takes `(a..b, |i| e)`.
    fn log_sum_exp<const K: usize>(x: [f64; K]) -> f64;
    /// `exp(x)`, scaled to sum to 1.
    fn softmax<const K: usize>(x: [f64; K]) -> [f64; K];
    /// The sample standard deviation, with N - 1. It also takes `(a..b, |i| e)`.
    fn sd<const N: usize>(x: [f64; N]) -> f64;
    /// The sum of the products of two vectors' elements.
    fn dot<const K: usize>(a: [f64; K], b: [f64; K]) -> f64;
    /// A matrix times a vector.
    fn matvec<const N: usize, const K: usize>(matrix: [[f64; K]; N], vector: [f64; K]) -> [f64; N];
    /// The matrix of `a[n] * b[k]`.
    fn outer<const N: usize, const K: usize>(a: [f64; N], b: [f64; K]) -> [[f64; K]; N];
    /// In a `draw`, a fresh draw between 0 and 1.
    fn std_uniform() -> f64;
    /// In a `draw`, a fresh draw of `Normal(0.0, 1.0)`.
    fn std_normal() -> f64;
    /// In a `draw`, a fresh draw of `Exponential(1.0)`.
    fn std_exponential() -> f64;
    /// In a `draw`, a fresh draw of `Gamma(shape, 1.0)`.
    fn std_gamma(shape: f64) -> f64;
    /// In a `draw`, the log of a fresh draw of `Gamma(shape, 1.0)`, which does not underflow.
    fn ln_std_gamma(shape: f64) -> f64;
    /// In a `draw`, a fresh draw of `Poisson(mu)`.
    fn poisson_draw(mu: f64) -> f64;
    /// In a `draw`, a fresh draw of `Binomial(n, p)`.
    fn binomial_draw(n: f64, p: f64) -> f64;
    /// In a `draw`, a fresh draw of `VonMises(0.0, kappa)`.
    fn von_mises_draw(kappa: f64) -> f64;

    // ppl-compiler/library/arrays.ppl

    /// The sample variance, with N - 1. It also takes `(a..b, |i| e)`.
    fn variance<const N: usize>(x: [f64; N]) -> f64;
    /// The Euclidean length. It also takes `(a..b, |i| e)`.
    fn norm<const N: usize>(x: [f64; N]) -> f64;
    /// The sum of the diagonal.
    fn trace<const K: usize>(matrix: [[f64; K]; K]) -> f64;
    /// The inverse matrix.
    fn inverse<const K: usize>(matrix: [[f64; K]; K]) -> [[f64; K]; K];
    /// The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns.
    fn eigh<const K: usize>(matrix: [[f64; K]; K]) -> ([f64; K], [[f64; K]; K]);

    // ppl-compiler/library/special.ppl

    /// ln |Γ(x)|.
    fn lgamma(x: f64) -> f64;
    /// The derivative of `lgamma`.
    fn digamma(x: f64) -> f64;
    /// The log of the beta function.
    fn lbeta(a: f64, b: f64) -> f64;
    /// The error function.
    fn erf(x: f64) -> f64;
    /// 1 - erf(x), which keeps its digits in the tail.
    fn erfc(x: f64) -> f64;
    /// The log of the standard normal CDF.
    fn log_ndtr(z: f64) -> f64;
    /// ln(1 - e^x).
    fn log1m_exp(x: f64) -> f64;
    /// The standard normal CDF.
    fn ndtr(z: f64) -> f64;
    /// The log of the binomial coefficient.
    fn lchoose(n: f64, k: f64) -> f64;
    /// ln(e^a - e^b), for a >= b.
    fn log_diff_exp(a: f64, b: f64) -> f64;

    // ppl-compiler/library/real_line.ppl

    /// An improper constant density on all reals.
    distribution Flat() -> f64;
    /// The normal distribution, with mean `mu` and standard deviation `sigma`.
    distribution Normal(mu: f64, sigma: f64) -> f64;
    /// Student's t with `nu` degrees of freedom, location `mu` and scale `sigma`.
    distribution StudentT(nu: f64, mu: f64, sigma: f64) -> f64;
    /// The Cauchy distribution, with median `loc` and quartiles `scale` away from it.
    distribution Cauchy(loc: f64, scale: f64) -> f64;
    /// The double exponential, with mean `mu` and scale `b`.
    distribution Laplace(mu: f64, b: f64) -> f64;
    /// The logistic distribution, with mean `mu` and scale `s`.
    distribution Logistic(mu: f64, s: f64) -> f64;
    /// The distribution of a maximum, with mode `mu` and scale `beta`.
    distribution Gumbel(mu: f64, beta: f64) -> f64;
    /// A skewed normal, with location `mu` and scale `sigma`. `alpha > 0` skews it to the right.
    distribution SkewNormal(mu: f64, sigma: f64, alpha: f64) -> f64;

    // ppl-compiler/library/positive.ppl

    /// An improper constant density on x ≥ 0.
    distribution HalfFlat() -> f64;
    /// The absolute value of `Normal(0.0, sigma)`.
    distribution HalfNormal(sigma: f64) -> f64;
    /// The absolute value of `StudentT(nu, 0.0, sigma)`.
    distribution HalfStudentT(nu: f64, sigma: f64) -> f64;
    /// The absolute value of `Cauchy(0.0, scale)`.
    distribution HalfCauchy(scale: f64) -> f64;
    /// A positive number whose log is `Normal(mu, sigma)`.
    distribution LogNormal(mu: f64, sigma: f64) -> f64;
    /// A waiting time, with mean 1 / rate.
    distribution Exponential(rate: f64) -> f64;
    /// The gamma distribution, with mean shape / rate.
    distribution Gamma(shape: f64, rate: f64) -> f64;
    /// The chi-squared distribution with `nu` degrees of freedom.
    distribution ChiSquared(nu: f64) -> f64;
    /// A positive number whose reciprocal is `Gamma(shape, scale)`.
    distribution InverseGamma(shape: f64, scale: f64) -> f64;
    /// A lifetime that exceeds x with probability exp(-(x / scale)^shape).
    distribution Weibull(shape: f64, scale: f64) -> f64;
    /// A power law from `m` upwards, which exceeds x with probability (m / x)^alpha.
    distribution Pareto(alpha: f64, m: f64) -> f64;
    /// The inverse Gaussian, with mean `mu` and shape `lam`.
    distribution Wald(mu: f64, lam: f64) -> f64;

    // ppl-compiler/library/bounded.ppl

    /// A constant density from `lo` to `hi`.
    distribution Uniform(lo: f64, hi: f64) -> f64;
    /// A density that rises in a line from `lower` to the mode `c`, and falls in one to `upper`.
    distribution Triangular(lower: f64, upper: f64, c: f64) -> f64;
    /// A number from 0 to 1, with mean a / (a + b).
    distribution Beta(a: f64, b: f64) -> f64;
    /// A number from 0 to 1, which exceeds x with probability (1 - x^a)^b.
    distribution Kumaraswamy(a: f64, b: f64) -> f64;
    /// A number between 0 and 1 whose `logit` is `Normal(mu, sigma)`.
    distribution LogitNormal(mu: f64, sigma: f64) -> f64;
    /// An angle from -π to π, with mean direction `mu` and concentration `kappa`.
    distribution VonMises(mu: f64, kappa: f64) -> f64;

    // ppl-compiler/library/counts.ppl

    /// 1 with probability `p`, and otherwise 0.
    distribution Bernoulli(p: f64) -> i64;
    /// 1 with probability `inv_logit(eta)`, and otherwise 0.
    distribution BernoulliLogit(eta: f64) -> i64;
    /// The successes in `n` trials, each with probability `p`.
    distribution Binomial(n: i64, p: f64) -> i64;
    /// The successes in `n` trials, each with probability `inv_logit(eta)`.
    distribution BinomialLogit(n: i64, eta: f64) -> i64;
    /// The successes in `n` trials, whose shared probability is `Beta(a, b)`.
    distribution BetaBinomial(n: i64, a: f64, b: f64) -> i64;
    /// A count with mean and variance `mu`.
    distribution Poisson(mu: f64) -> i64;
    /// A Poisson count with mean `exp(eta)`.
    distribution PoissonLog(eta: f64) -> i64;
    /// `Poisson(mu)` with probability `psi`, and otherwise 0.
    distribution ZeroInflatedPoisson(psi: f64, mu: f64) -> i64;
    /// A count with mean `mu` and variance mu + mu² / alpha.
    distribution NegativeBinomial(mu: f64, alpha: f64) -> i64;
    /// The trials up to the first success, which is included, so it starts at 1.
    distribution Geometric(p: f64) -> i64;
    /// An integer from `lo` to `hi`, both included, with equal probabilities.
    distribution DiscreteUniform(lo: i64, hi: i64) -> i64;

    // ppl-compiler/library/categories.ppl

    /// One of 0 to K - 1, with probabilities `p` that sum to 1.
    distribution Categorical<const K: usize>(p: [f64; K]) -> Idx<K>;
    /// One of 0 to K - 1, with probabilities `softmax(eta)`.
    distribution CategoricalLogit<const K: usize>(eta: [f64; K]) -> Idx<K>;
    /// One of 0 to K - 1, which is at most k with probability `inv_logit(cutpoints[k] - eta)`.
    distribution OrderedLogistic<const K: usize>(eta: f64, cutpoints: [f64; K - 1]) -> Idx<K>;
    /// One of 0 to K - 1, which is at most k with probability `ndtr(cutpoints[k] - eta)`.
    distribution OrderedProbit<const K: usize>(eta: f64, cutpoints: [f64; K - 1]) -> Idx<K>;
    /// K shares that sum to 1, with mean `a / sum(a)`.
    distribution Dirichlet<const K: usize>(a: [f64; K]) -> [f64; K];
    /// K counts that sum to `n`, with probabilities `p`.
    distribution Multinomial<const K: usize>(n: i64, p: [f64; K]) -> [i64; K];
    /// K counts that sum to `n`, whose probabilities are `Dirichlet(a)`.
    distribution DirichletMultinomial<const K: usize>(n: i64, a: [f64; K]) -> [i64; K];

    // ppl-compiler/library/multivariate.ppl

    /// The multivariate normal, with mean `mu` and covariance `cov`.
    distribution MvNormal<const K: usize>(mu: [f64; K], cov: [[f64; K]; K]) -> [f64; K];
    /// The multivariate normal, where `chol` is the lower Cholesky factor of the covariance.
    distribution MvNormalCholesky<const K: usize>(mu: [f64; K], chol: [[f64; K]; K]) -> [f64; K];
    /// The multivariate t with `nu` degrees of freedom, location `mu` and a matrix `scale`.
    distribution MvStudentT<const K: usize>(nu: f64, mu: [f64; K], scale: [[f64; K]; K]) -> [f64; K];
    /// The multivariate normal, where `tau` is the inverse of the covariance.
    distribution MvNormalPrecision<const K: usize>(mu: [f64; K], tau: [[f64; K]; K]) -> [f64; K];
    /// The lower factor of a correlation matrix that is `LkjCorr(eta)`. K comes from the left side.
    distribution LkjCholesky<const K: usize>(eta: f64) -> [[f64; K]; K];
    /// K normals, given that they sum to 0. K comes from the left side.
    distribution ZeroSumNormal<const K: usize>(sigma: f64) -> [f64; K];

    // ppl-compiler/library/matrices.ppl

    /// A correlation matrix. `eta` of 1 is uniform, and more favours the identity. K comes from the left side.
    distribution LkjCorr<const K: usize>(eta: f64) -> [[f64; K]; K];
    /// A covariance matrix with mean nu · scale, where nu > K - 1.
    distribution Wishart<const K: usize>(nu: f64, scale: [[f64; K]; K]) -> [[f64; K]; K];
    /// A covariance matrix with mean scale / (nu - K - 1), where nu > K - 1.
    distribution InverseWishart<const K: usize>(nu: f64, scale: [[f64; K]; K]) -> [[f64; K]; K];
    /// A normal matrix, with one covariance between its rows and another between its columns.
    distribution MatrixNormal<const N: usize, const P: usize>(mu: [[f64; P]; N], rowcov: [[f64; N]; N], colcov: [[f64; P]; P]) -> [[f64; P]; N];

    // ppl-compiler/library/skewed.ppl

    /// A normal plus an exponential with mean `nu`.
    distribution ExGaussian(mu: f64, sigma: f64, nu: f64) -> f64;
    /// A skewed Laplace with rate `b`. `mu` is the quantile q if kappa² = q / (1 - q).
    distribution AsymmetricLaplace(kappa: f64, mu: f64, b: f64) -> f64;
    /// Jones and Faddy's skewed t. `a > b` skews it to the right.
    distribution SkewStudentT(a: f64, b: f64, mu: f64, sigma: f64) -> f64;

    // ppl-compiler/library/extremes.ppl

    /// The limit of a maximum. `xi > 0` is a heavy upper tail; SciPy's `c` is `-xi`.
    distribution GeneralizedExtremeValue(mu: f64, sigma: f64, xi: f64) -> f64;
    /// The size of a value above the threshold `mu`. `xi > 0` is a heavy tail.
    distribution GeneralizedPareto(mu: f64, sigma: f64, xi: f64) -> f64;

    // ppl-compiler/library/lifetimes.ppl

    /// A positive number with a logistic log. `alpha` is the median and `beta` the shape.
    distribution LogLogistic(alpha: f64, beta: f64) -> f64;
    /// A lifetime whose hazard is shape / scale · exp(x / scale).
    distribution Gompertz(shape: f64, scale: f64) -> f64;
    /// A count that is at least x with probability q^(x^beta).
    distribution DiscreteWeibull(q: f64, beta: f64) -> i64;

    // ppl-compiler/library/rice.ppl

    /// The length of a normal vector in the plane, whose mean has length `nu` and whose parts have scale `sigma`.
    distribution Rice(nu: f64, sigma: f64) -> f64;

    // ppl-compiler/library/wiener.ppl

    /// When a diffusion with drift `delta` first reaches the upper of two boundaries `alpha` apart,
    /// after a delay `tau`, from the share `beta` of the way up.
    distribution Wiener(alpha: f64, tau: f64, beta: f64, delta: f64) -> f64;

    // ppl-compiler/library/hypergeometric.ppl

    /// The marked among `n` drawn from `total`, of which `k` are marked.
    distribution HyperGeometric(total: i64, k: i64, n: i64) -> i64;

    // ppl-compiler/library/wrappers.ppl

    /// The base, given that it lies within the bounds, as in `Truncated(Normal(mu, 1.0), 0.0..)`.
    distribution Truncated(base: Distribution, bounds: Range) -> base;
    /// `Normal(mu, sigma)`, given that it lies within the bounds. A bound may be infinite.
    distribution TruncatedNormal(mu: f64, sigma: f64, lower: f64, upper: f64) -> f64;
    /// The base, clamped to the bounds, each of which holds the mass beyond it.
    distribution Censored(base: Distribution, bounds: Range) -> base;

    // ppl-compiler/library/mixtures.ppl

    /// One of several distributions, which is summed out. They are `|k| D(..)` or `[D(..), E(..)]`.
    distribution Mixture<const K: usize>(weights: [f64; K], component: Components<K>) -> component;
    /// The base with probability `psi`, and otherwise 0.
    distribution ZeroInflated(psi: f64, base: Distribution) -> base;
    /// With probability `psi` the base, given that it is not 0, and otherwise 0.
    distribution Hurdle(psi: f64, base: Distribution) -> base;
}
