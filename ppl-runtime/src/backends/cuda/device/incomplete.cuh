// The incomplete gamma and beta functions of the runtime's `special` module, formula for formula.
// The reasons are given there.

namespace special {

// A number with its derivatives in two shape parameters.
struct Jet {
    double value, by_a, by_b;
};

INLINE Jet constant(double value) { return {value, 0.0, 0.0}; }
INLINE Jet operator+(Jet x, Jet y) { return {x.value + y.value, x.by_a + y.by_a, x.by_b + y.by_b}; }
INLINE Jet operator-(Jet x, Jet y) { return {x.value - y.value, x.by_a - y.by_a, x.by_b - y.by_b}; }
INLINE Jet operator+(Jet x, double y) { return {x.value + y, x.by_a, x.by_b}; }
INLINE Jet operator*(Jet x, double y) { return {x.value * y, x.by_a * y, x.by_b * y}; }

INLINE Jet operator*(Jet x, Jet y) {
    return {x.value * y.value, x.by_a * y.value + x.value * y.by_a,
            x.by_b * y.value + x.value * y.by_b};
}

INLINE Jet operator/(Jet x, Jet y) {
    double inverse = 1.0 / y.value, value = x.value / y.value;
    return {value, (x.by_a - value * y.by_a) * inverse, (x.by_b - value * y.by_b) * inverse};
}

INLINE bool matters(double term, double sum) { return fabs(term) > 2e-17 * fabs(sum); }

INLINE bool is_negligible(Jet term, Jet sum) {
    return !(matters(term.value, sum.value) || matters(term.by_a, sum.by_a) ||
             matters(term.by_b, sum.by_b));
}

constexpr double LARGE_SHAPE = 100.0;
constexpr int MOST_TERMS = 400;

__device__ const double GAUSS[16][2] = {
    {0.0013680690752592183, 0.003509305004735048}, {0.007194244227365833, 0.008137197365452835},
    {0.017618872206246784, 0.01269603265463103}, {0.03254696203113015, 0.017136931456510716},
    {0.05183942211697394, 0.02141794901111334}, {0.07531619313371501, 0.025499029631188087},
    {0.1027581020160288, 0.029342046739267772}, {0.13390894062985517, 0.032911111388180925},
    {0.1684778665348924, 0.03617289705442425}, {0.20614212137961885, 0.039096947893535156},
    {0.2465500455338853, 0.041655962113473374}, {0.2893243619346823, 0.043826046502201906},
    {0.33406569885893617, 0.045586939347881945}, {0.38035631887393145, 0.04692219954040228},
    {0.42776401920860174, 0.04781936003963743}, {0.4758461671561308, 0.0482700442573639},
};

struct Tail {
    Jet ln;
    double by_ln;
};

INLINE Tail invalid_tail() { return {{NOT_A_NUMBER, NOT_A_NUMBER, NOT_A_NUMBER}, NOT_A_NUMBER}; }
INLINE Tail flat_tail(double value) { return {constant(value), 0.0}; }

INLINE Tail tail_from_hazard(Jet kernel, Jet rate, double side) {
    Jet ln_rate = {log(rate.value), rate.by_a / rate.value, rate.by_b / rate.value};
    return {kernel - ln_rate, -side * rate.value};
}

OUTLINE Tail complement(Tail tail) {
    Jet ln = tail.ln;
    double odds = expm1(-ln.value);
    if (odds == INF) return flat_tail(-exp(ln.value));
    return {{log1m_exp(ln.value), -ln.by_a / odds, -ln.by_b / odds}, -tail.by_ln / odds};
}

struct Fraction {
    Jet a, b;
};

template <class Pair> INLINE Jet continued_fraction(Jet first, Pair pair) {
    Fraction next = pair(1.0);
    Jet denominator = next.b, term = next.a / next.b, sum = first + term;
    for (int m = 2; m < MOST_TERMS; m++) {
        next = pair((double)m);
        Jet carried = next.a / denominator;
        denominator = next.b + carried;
        term = term * carried / denominator * -1.0;
        sum = sum + term;
        if (is_negligible(term, sum)) break;
    }
    return sum;
}

template <class Fall> INLINE Jet hazard_by_quadrature(double slope, double curvature, Fall fall) {
    const double FALL = 52.0;
    double half = 0.5 * slope;
    double width = FALL / (half + hypot(half, sqrt(0.5 * FALL) * sqrt(curvature)));
    Jet sum = constant(0.0);
#pragma unroll 1
    for (int at = 0; at < 32; at++) {
        double node = GAUSS[at / 2][0], weight = GAUSS[at / 2][1];
        Jet drop = fall((at % 2 ? 1.0 - node : node) * width);
        sum = sum + Jet{1.0, -drop.by_a, -drop.by_b} * (weight * exp(-drop.value));
    }
    return constant(1.0 / width) / sum;
}

INLINE Jet gamma_kernel(double a, double y, double ln_y) {
    if (a < 10.0 || y < 1e-300) return {a * ln_y - y - lgamma(a), ln_y - digamma(a), 0.0};
    return {-deviance(a, y, a - y) - lgamma_rest(a), ln_ratio(y, a, y - a) - digamma_rest(a), 0.0};
}

template <class Factor> INLINE Tail small_shape_tail(Jet a, Jet lead, double kernel, Factor factor) {
    Jet coefficient = constant(1.0), sum = constant(0.0);
    for (double n = 1.0; n < MOST_TERMS; n++) {
        coefficient = coefficient * factor(n) * (1.0 / n);
        Jet term = coefficient / (a + n);
        sum = sum + term;
        if (is_negligible(term, sum)) break;
    }
    Jet ln_factorial = {lgamma_step(1.0, a.value), digamma(1.0 + a.value), 0.0};
    Jet x = a * sum;
    Jet rest = {log1p(x.value), x.by_a / (1.0 + x.value), x.by_b / (1.0 + x.value)};
    return {lead - ln_factorial + rest, a.value * exp(kernel - rest.value)};
}

INLINE Jet gamma_hazard(Jet shape, double y, double side) {
    double a = shape.value;
    if (a >= LARGE_SHAPE) {
        double slope = fabs(y - a);
        return hazard_by_quadrature(slope, y, [=](double s) {
            return Jet{slope * s + y * exp_m1_mx(side * s), -side * s, 0.0};
        });
    }
    if (side > 0.0) {
        Jet first = {y - a + 1.0, -1.0, 0.0};
        return continued_fraction(first, [=](double m) {
            return Fraction{(shape + -m) * m, first + 2.0 * m};
        });
    }
    Jet term = constant(1.0), sum = term;
    for (double n = 1.0; n < MOST_TERMS; n++) {
        term = term * y / (shape + n);
        sum = sum + term;
        if (is_negligible(term, sum)) break;
    }
    return shape / sum;
}

OUTLINE Tail gamma_tail(double a, double y, double ln_y, bool upper) {
    if (!(a > 0.0 && is_finite(a) && y >= 0.0)) return invalid_tail();
    Jet shape = {a, 1.0, 0.0};
    bool found_upper = y > (a < LARGE_SHAPE ? a + 1.0 : a);
    double side = found_upper ? 1.0 : -1.0;
    Tail tail;
    if (ln_y == -INF || y == INF) {
        tail = flat_tail(-INF);
    } else if (a < 1.0 && !found_upper) {
        tail = small_shape_tail(shape, shape * ln_y, -y, [=](double) { return constant(-y); });
    } else {
        tail = tail_from_hazard(gamma_kernel(a, y, ln_y), gamma_hazard(shape, y, side), side);
    }
    return upper == found_upper ? tail : complement(tail);
}

struct Split {
    double x, y, ln_x, ln_y;
};

INLINE Split flip(Split at) { return {at.y, at.x, at.ln_y, at.ln_x}; }

INLINE Split split_odds(double odds, double ln_odds) {
    double least = fmin(odds, 1.0 / odds), ln_y = -log1p(least);
    double ln_least = least < 1e-300 ? -fabs(ln_odds) : log(least);
    Split at = {least / (1.0 + least), 1.0 / (1.0 + least), ln_y + ln_least, ln_y};
    return odds > 1.0 ? flip(at) : at;
}

INLINE Jet beta_kernel(double a, double b, Split at) {
    double n = a + b;
    if (n < 20.0 || fmin(at.x, at.y) < 1e-300) {
        return {a * at.ln_x + b * at.ln_y - lbeta(a, b), at.ln_x + digamma_step(a, b),
                at.ln_y + digamma_step(b, a)};
    }
    double gap = a * at.y - b * at.x, rest = lgamma_rest(n) - lgamma_rest(a) - lgamma_rest(b);
    return {rest - deviance(a, n * at.x, gap) - deviance(b, n * at.y, -gap),
            digamma_rest(n) - digamma_rest(a) - ln_ratio(a, n * at.x, gap),
            digamma_rest(n) - digamma_rest(b) - ln_ratio(b, n * at.y, -gap)};
}

OUTLINE Tail lower_beta_tail(double a, double b, Split at) {
    double x = at.x, y = at.y;
    Jet shape_a = {a, 1.0, 0.0}, shape_b = {b, 0.0, 1.0};
    if (at.ln_x == -INF) return flat_tail(-INF);
    if (a < 1.0) {
        Jet rising = {lgamma_step(b, a), digamma(a + b), digamma_step(b, a)};
        auto factor = [=](double n) { return (shape_b + -n) * -x; };
        return small_shape_tail(shape_a, shape_a * at.ln_x + rising, b * at.ln_y, factor);
    }
    Jet gap = shape_a * y - shape_b * x, rate;
    if (fmin(a, b) >= LARGE_SHAPE) {
        rate = hazard_by_quadrature(gap.value, (a + b) * x * y, [=](double s) {
            double bend = s < 30.0 ? log1p(y * exp_m1_mx(x * s) + x * exp_m1_mx(-y * s))
                                   : x * s + log(y + x * exp(-s));
            return gap * s + (shape_a + shape_b) * bend;
        });
    } else {
        rate = continued_fraction(shape_a / (shape_a + 1.0) * (gap + 1.0), [=](double m) {
            Jet below = shape_a + (2.0 * m - 1.0), both = (shape_b + -m) * (m * x);
            Jet numerator = (shape_a + (m - 1.0)) / below *
                            ((shape_a + shape_b + (m - 1.0)) * x / below) * both;
            Jet last = (shape_a + m) / (below + 2.0) * (gap + (1.0 + m * (1.0 + y)));
            return Fraction{numerator, both / below + last + m};
        });
    }
    return tail_from_hazard(beta_kernel(a, b, at), rate, -1.0);
}

OUTLINE Tail beta_tail(double a, double b, double odds, double ln_odds) {
    if (!(a > 0.0 && b > 0.0 && is_finite(a + b) && odds >= 0.0)) return invalid_tail();
    Split at = split_odds(odds, ln_odds);
    double margin = fmin(a, b) < LARGE_SHAPE ? 1.0 : 0.0;
    if (odds <= (a + margin) / (b + margin)) return lower_beta_tail(a, b, at);
    Tail tail = complement(lower_beta_tail(b, a, flip(at)));
    return {{tail.ln.value, tail.ln.by_b, tail.ln.by_a}, -tail.by_ln};
}

OUTLINE Tail student_tail(double nu, double z) {
    Tail both = beta_tail(0.5 * nu, 0.5, nu / z / z, log(nu) - 2.0 * log(fabs(z)));
    double by_nu = 0.5 * both.ln.by_a + both.by_ln / nu;
    Tail outer = {{both.ln.value - LN_2, by_nu, 0.0}, -2.0 * both.by_ln};
    return z < 0.0 ? outer : complement(outer);
}

INLINE double ln_gamma_tail(double a, double y, double ln_y, double side) {
    return gamma_tail(a, y, ln_y, side > 0.0).ln.value;
}

INLINE double ln_gamma_tail_by_shape(double a, double y, double ln_y, double side) {
    return gamma_tail(a, y, ln_y, side > 0.0).ln.by_a;
}

INLINE double ln_gamma_tail_by_ln(double a, double y, double ln_y, double side) {
    return gamma_tail(a, y, ln_y, side > 0.0).by_ln;
}

INLINE double ln_beta_tail(double a, double b, double odds, double ln_odds) {
    return beta_tail(a, b, odds, ln_odds).ln.value;
}

INLINE double ln_beta_tail_by_a(double a, double b, double odds, double ln_odds) {
    return beta_tail(a, b, odds, ln_odds).ln.by_a;
}

INLINE double ln_beta_tail_by_b(double a, double b, double odds, double ln_odds) {
    return beta_tail(a, b, odds, ln_odds).ln.by_b;
}

INLINE double ln_beta_tail_by_ln(double a, double b, double odds, double ln_odds) {
    return beta_tail(a, b, odds, ln_odds).by_ln;
}

INLINE double ln_student_cdf(double nu, double z) { return student_tail(nu, z).ln.value; }
INLINE double ln_student_cdf_by_nu(double nu, double z) { return student_tail(nu, z).ln.by_a; }

INLINE double ln_student_cdf_by_z(double nu, double z) {
    if (!(fabs(z) < 1e-20 * fmin(sqrt(nu), 1.0))) return student_tail(nu, z).by_ln / z;
    return 2.0 * exp(-lbeta(0.5 * nu, 0.5)) / sqrt(nu);
}

}  // namespace special
