// The functions of the runtime's `special` module, formula for formula, less the incomplete gamma
// and beta functions. The reasons are given there.

namespace special {

using ::acos; using ::asin; using ::atan; using ::atan2; using ::cbrt; using ::cos; using ::cosh;
using ::erf; using ::erfc; using ::hypot; using ::lgamma; using ::round; using ::sin; using ::sinh;
using ::tan; using ::tanh;

INLINE double powf(double x, double power) { return pow(x, power); }
INLINE double round_ties_even(double x) { return rint(x); }
INLINE double exp_m1(double x) { return expm1(x); }

// Takes the constant term first.
INLINE double polynomial(double, double last) { return last; }
template <class... Rest> INLINE double polynomial(double x, double first, double next, Rest... rest) {
    return fma(polynomial(x, next, rest...), x, first);
}

INLINE double midway(double a, double b) {
    if (is_nan(a) || is_nan(b)) return NOT_A_NUMBER;
    u64 size_a = to_bits(fabs(a)), size_b = to_bits(fabs(b));
    if ((a < 0.0) == (b < 0.0)) {
        u64 middle = (size_a + size_b) / 2;
        return a < 0.0 && middle != 0 ? -from_bits(middle) : from_bits(middle);
    }
    i64 middle = (a < 0.0 ? (i64)size_b - (i64)size_a : (i64)size_a - (i64)size_b) / 2;
    return middle < 0 ? -from_bits(-middle) : from_bits(middle);
}

OUTLINE double exp_m1_mx(double x) {
    if (!(fabs(x) < 0.4)) return exp(x) - 1.0 - x;
    return x * x * polynomial(x, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040,
                              1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800,
                              1.0 / 479001600, 1.0 / 6227020800, 1.0 / 87178291200);
}

OUTLINE double log1m_exp(double x) { return -LN_2 < x ? log(-expm1(x)) : log1p(-exp(x)); }

OUTLINE double ln_ratio(double a, double b, double gap) {
    double excess = fabs(gap) / (gap < 0.0 ? a : b);
    if (!(excess < 1.7976931348623157e308)) return log(a) - log(b);
    return gap < 0.0 ? -log1p(excess) : log1p(excess);
}

OUTLINE double deviance(double a, double mean, double gap) {
    double v = gap / (a + mean);
    if (!(fabs(v) < 0.1)) return a == 0.0 ? mean : a * ln_ratio(a, mean, gap) - gap;
    double odd = polynomial(v * v, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15,
                            2.0 / 17);
    return v * fma(a * v * v, odd, gap);
}

constexpr int SHIFT = 8;
constexpr double MODEST = 200.0;
constexpr int SERIES_TERMS = 9;
__device__ const double LGAMMA_SERIES[SERIES_TERMS] = {
    1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156,
    -3617.0 / 122400, 43867.0 / 244188};
__device__ const double DIGAMMA_SERIES[SERIES_TERMS] = {
    1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132, -691.0 / 32760, 1.0 / 12,
    -3617.0 / 8160, 43867.0 / 14364};

INLINE double series_at(const double *series, double x) {
    double sum = series[SERIES_TERMS - 1];
    for (int k = SERIES_TERMS - 2; k >= 0; k--) sum = fma(sum, x, series[k]);
    return sum;
}

INLINE double digamma_series(double x) {
    double inverse = 1.0 / x;
    return -inverse * fma(inverse, series_at(DIGAMMA_SERIES, inverse * inverse), 0.5);
}

OUTLINE double positive_digamma(double x) {
    if (!(x < SHIFT)) return log(x) + digamma_series(x);
    double t = x * (x + 7.0);
    double product = t * polynomial(t, 720.0, 252.0, 28.0, 1.0);
    double slope = polynomial(t, 720.0, 504.0, 84.0, 4.0) * (x + x + 7.0);
    return log(x + SHIFT) + digamma_series(x + SHIFT) - slope / product;
}

OUTLINE double digamma(double x) {
    if (!(x < 0.0)) return positive_digamma(x);
    if (x == round(x)) return NOT_A_NUMBER;
    return positive_digamma(1.0 - x) - PI / tan(PI * (x - round(x)));
}

OUTLINE double positive_trigamma(double x) {
    double y = x + SHIFT, series = 0.0, head = 0.0;
    for (int k = SERIES_TERMS - 1; k >= 0; k--) {
        series = (series + DIGAMMA_SERIES[k] * (2 * k + 2)) / (y * y);
    }
    for (int k = 0; k < SHIFT; k++) head += 1.0 / ((x + k) * (x + k));
    return head + (1.0 + 0.5 / y + series) / y;
}

OUTLINE double trigamma(double x) {
    if (!(x < 0.0)) return positive_trigamma(x);
    double pole = PI / sin(PI * (x - round(x)));
    return pole * pole - positive_trigamma(1.0 - x);
}

OUTLINE double lgamma_rest(double x) {
    if (x < SHIFT) return lgamma(x) - x * log(x) + x;
    double inverse = 1.0 / x;
    return fma(inverse, series_at(LGAMMA_SERIES, inverse * inverse), HALF_LN_TAU) - 0.5 * log(x);
}

OUTLINE double digamma_rest(double x) { return x < SHIFT ? digamma(x) - log(x) : digamma_series(x); }

INLINE double series_drop(const double *series, int power, double a, double step) {
    double u = 1.0 / a, v = 1.0 / (a + step), first = step * v * u, second = first * (u + v);
    double drop = power == 1 ? first : second, v_power = power == 1 ? v : v * v, sum = 0.0;
    for (int k = 0; k < SERIES_TERMS; k++) {
        sum += series[k] * drop;
        drop = drop * u * u + v_power * second;
        v_power *= v * v;
    }
    return sum;
}

OUTLINE double lgamma_step(double a, double step) {
    double shifted = 0.0;
    for (int k = 0; k < SHIFT && a < SHIFT; k++, a += 1.0) shifted += ln_ratio(a + step, a, step);
    return (a - 0.5) * log1p(step / a) + step * (log(a + step) - 1.0) -
           series_drop(LGAMMA_SERIES, 1, a, step) - shifted;
}

OUTLINE double lbeta(double a, double b) {
    if (!(a > 0.0 && b > 0.0)) return NOT_A_NUMBER;
    if (a + b < MODEST) return lgamma(a) + lgamma(b) - lgamma(a + b);
    return lgamma(fmin(a, b)) - lgamma_step(fmax(a, b), fmin(a, b));
}

OUTLINE double digamma_step(double a, double step) {
    if (!(a > 0.0 && step >= 0.0)) return NOT_A_NUMBER;
    if (a < step * MODEST) return digamma(a + step) - digamma(a);
    double shifted = 0.0;
    for (int k = 0; k < SHIFT && a < SHIFT; k++, a += 1.0) shifted += step / (a + step) / a;
    return log1p(step / a) + 0.5 * step / (a + step) / a +
           series_drop(DIGAMMA_SERIES, 2, a, step) + shifted;
}

constexpr double FAR = 6.0;

INLINE double upper_tail(double z) { return 0.5 * erfc(z * 0.7071067811865476); }
INLINE double near_hazard(double z) { return exp(-0.5 * z * z - HALF_LN_TAU) / upper_tail(z); }

OUTLINE double mean_excess(double z) {
    if (z < FAR) return near_hazard(z) - z;
    double rest = 0.0;
    for (int k = 24; k > 0; k--) rest = k / (z + rest);
    return rest;
}

OUTLINE double hazard(double z) { return z < FAR ? near_hazard(z) : z + mean_excess(z); }
INLINE double log_ndtr_slope(double z) { return hazard(-z); }

OUTLINE double log_ndtr(double z) {
    if (z > 0.0) return log1p(-upper_tail(z));
    if (z > -30.0) return log(upper_tail(-z));
    return -0.5 * z * z - HALF_LN_TAU - log(hazard(-z));
}

OUTLINE double ln_mills_ratio(double z) {
    return z < FAR ? log(upper_tail(z)) + 0.5 * z * z + HALF_LN_TAU : -log(hazard(z));
}

OUTLINE double mills_drop(double z, double step) {
    if (!(step < 0.02 * fmax(fabs(z), 1.0))) return ln_mills_ratio(z) - ln_mills_ratio(z + step);
    double middle = z + 0.5 * step, offset = sqrt(0.15) * step;
    double sides = mean_excess(middle - offset) + mean_excess(middle + offset);
    return step * (5.0 * sides + 8.0 * mean_excess(middle)) / 18.0;
}

OUTLINE double scaled_i0(double x, bool wants_slope) {
    double term = 1.0, sum = 1.0, slope = 0.0;
    if (x < 25.0) {
        for (int k = 1; k < 60; k++) {
            double odd = term * 0.5 * x / k;
            term = odd * 0.5 * x / k;
            slope += odd;
            sum += term;
            if (term < 1e-18 * sum) break;
        }
        return wants_slope ? slope / sum - 1.0 : log(sum) - x;
    }
    for (int k = 1; k < 30; k++) {
        term *= (k - 0.5) * (k - 0.5) / (2.0 * k) / x;
        slope += k * term;
        sum += term;
        if (term < 1e-18) break;
    }
    return wants_slope ? -(0.5 + slope / sum) / x : log(sum) - 0.5 * log(x) - HALF_LN_TAU;
}

INLINE double ln_scaled_bessel_i0(double x) { return scaled_i0(x, false); }
INLINE double ln_scaled_bessel_i0_slope(double x) { return scaled_i0(x, true); }

}  // namespace special
