// The samplers of the runtime's `random` module, draw for draw. The reasons are given there.
// The host supplies ZIGGURAT_LAYERS, ZIGGURAT_TAIL, ZIGGURAT_WIDTHS and ZIGGURAT_HEIGHTS.

namespace sampler {

constexpr u64 MAX_TRIES = 200;
constexpr double REJECTION_FROM = 10.0;

struct Key {
    u64 left, right;
};

INLINE u64 mix(u64 x) {
    x = (x + 1) * 0x9e3779b97f4a7c15ull;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebull;
    return x ^ (x >> 31);
}

INLINE u64 count(u64 counter, i64 index) { return mix(counter) + (u64)index; }
INLINE u64 branch(u64 counter) { return mix(~counter); }

INLINE Key key_of(Key stream, u64 chain, u64 draw) {
    Key key = {stream.left ^ chain, stream.right ^ draw};
    for (int round = 0; round < 4; round++) key = {key.right, key.left ^ mix(key.right)};
    return {key.left & ~(1ull << 62), key.right & ~(1ull << 62)};
}

INLINE u64 random_bits(Key key, u64 counter) {
    key.left ^= mix(counter);
    for (int round = 0; round < 4; round++) {
        unsigned low = (unsigned)key.left, high = (unsigned)(key.left >> 32);
        key = {key.right + (u64)low * high, (u64)low << 32 | high};
    }
    return key.left ^ key.right;
}

INLINE double one_to_two(u64 bits) { return from_bits(bits >> 12 | 0x3ff0000000000000ull); }

INLINE double std_uniform(Key key, u64 counter) {
    return one_to_two(random_bits(key, counter)) - (1.0 - 0x1p-53);
}

INLINE double std_exponential(Key key, u64 counter) { return -log(std_uniform(key, counter)); }

struct Sequence {
    Key key;
    u64 counter;
    METHOD Sequence(Key key, u64 counter) : key(key), counter(branch(counter)) {}
    METHOD u64 bits() { return random_bits(key, ++counter); }
    METHOD double uniform() { return std_uniform(key, ++counter); }
};

INLINE bool propose_normal(u64 bits, double &x) {
    u64 width = ZIGGURAT_WIDTHS[bits % ZIGGURAT_LAYERS];
    double place = one_to_two(bits);
    x = (bits & 2048 ? -(place - 1.0) : place - 1.0) * from_bits(width);
    return place < one_to_two(width << 48);
}

OUTLINE double finish_normal(Key key, u64 counter, u64 bits) {
    Sequence sequence(key, counter);
    for (u64 attempt = 0; attempt < MAX_TRIES; attempt++) {
        double x;
        if (propose_normal(bits, x)) return x;
        u64 layer = bits % ZIGGURAT_LAYERS;
        if (layer == 0) {
            if (fabs(x) < ZIGGURAT_TAIL) return x;
            for (u64 retry = 0; retry < MAX_TRIES; retry++) {
                double excess = -log(sequence.uniform()) / ZIGGURAT_TAIL;
                if (sequence.uniform() < exp(-0.5 * excess * excess)) {
                    return copysign(ZIGGURAT_TAIL + excess, x);
                }
            }
            break;
        }
        double bottom = from_bits(ZIGGURAT_HEIGHTS[layer]);
        double top = from_bits(ZIGGURAT_HEIGHTS[layer + 1]);
        if (bottom + sequence.uniform() * (top - bottom) < exp(-0.5 * x * x)) return x;
        bits = sequence.bits();
    }
    return NOT_A_NUMBER;
}

INLINE double std_normal(Key key, u64 counter) {
    u64 bits = random_bits(key, counter);
    double x;
    return propose_normal(bits, x) ? x : finish_normal(key, counter, bits);
}

OUTLINE double raised_gamma(Key key, u64 counter, double shape) {
    if (!(shape > 0.0 && shape < INF)) return NOT_A_NUMBER;
    double d = (shape < 1.0 ? shape + 1.0 : shape) - 1.0 / 3.0;
    double spread = 1.0 / (3.0 * sqrt(d));
    u64 first = branch(counter);
    for (u64 attempt = 0; attempt < MAX_TRIES; attempt++) {
        double t = spread * std_normal(key, first + 2 * attempt);
        double u = std_uniform(key, first + 2 * attempt + 1);
        double root = 1.0 + t, square = t * t;
        if (0.75 * d * square * square < (1.0 - u) * (t < 0.0 ? root : 1.0) ||
            log(u) < 3.0 * (log1p(t) - (t - square * (0.5 - t / 3.0))) * d) {
            return d * (root * root * root);
        }
    }
    return NOT_A_NUMBER;
}

OUTLINE double std_gamma(Key key, u64 counter, double shape) {
    double draw = raised_gamma(key, counter, shape);
    return shape < 1.0 ? draw * exp(log(std_uniform(key, counter)) / shape) : draw;
}

OUTLINE double ln_std_gamma(Key key, u64 counter, double shape) {
    double draw = log(raised_gamma(key, counter, shape));
    return shape < 1.0 ? draw + log(std_uniform(key, counter)) / shape : draw;
}

template <class Ratio> INLINE double invert(Sequence &sequence, double mass_at_zero, Ratio ratio) {
    for (u64 attempt = 0; attempt < MAX_TRIES; attempt++) {
        double rest = sequence.uniform(), mass = mass_at_zero, k = 0.0;
        while (mass > 0.0) {
            if (rest <= mass) return k;
            rest -= mass;
            k += 1.0;
            mass *= ratio(k);
        }
    }
    return NOT_A_NUMBER;
}

struct Hat {
    double a, b, centre, height, squeeze;

    template <class LogMass>
    METHOD double draw(Sequence &sequence, double largest, LogMass log_mass) const {
        for (u64 attempt = 0; attempt < MAX_TRIES; attempt++) {
            double u = sequence.uniform() - 0.5;
            double v = sequence.uniform();
            double margin = 0.5 - fabs(u);
            double k = floor((2.0 * a / margin + b) * u + centre);
            if (k < 0.0 || k > largest) continue;
            if (margin >= 0.07 && v <= squeeze) return k;
            if (log(v * height / (a / (margin * margin) + b)) <= log_mass(k)) return k;
        }
        return NOT_A_NUMBER;
    }
};

OUTLINE double poisson_log_mass(double k, double mu, double excess) {
    if (k < 16.0) return k * log(mu) - mu - lgamma(k + 1.0);
    double square = k * k;
    double inner = 1.0 / 360.0 - (1.0 / 1260.0 - 1.0 / (1680.0 * square)) / square;
    double stirling = (1.0 / 12.0 - inner / square) / k;
    return excess - k * log1p(excess / mu) - (HALF_LN_TAU + 0.5 * log(k)) - stirling;
}

OUTLINE double poisson_draw(Key key, u64 counter, double mu) {
    if (!(mu >= 0.0 && mu < INF)) return NOT_A_NUMBER;
    Sequence sequence(key, counter);
    if (mu < REJECTION_FROM) return invert(sequence, exp(-mu), [=](double k) { return mu / k; });
    double b = 0.931 + 2.53 * sqrt(mu);
    Hat hat = {-0.059 + 0.02483 * b, b, mu + 0.43, 1.1239 + 1.1328 / (b - 3.4),
               0.9277 - 3.6224 / (b - 2.0)};
    return hat.draw(sequence, INF, [=](double k) { return poisson_log_mass(k, mu, k - mu); });
}

OUTLINE double rarer_outcomes(Sequence sequence, double n, double p) {
    double mean = n * p, q = 1.0 - p;
    if (mean < REJECTION_FROM) {
        double odds = p / q;
        auto ratio = [=](double k) { return odds * (n - k + 1.0) / k; };
        return invert(sequence, exp(n * log1p(-p)), ratio);
    }
    double sd = sqrt(mean * q), b = 1.15 + 2.53 * sd, mode = floor((n + 1.0) * p);
    Hat hat = {-0.0873 + 0.0248 * b + 0.01 * p, b, mean + 0.5, (2.83 + 5.1 / b) * sd,
               0.92 - 4.2 / b};
    auto log_mass = [=](double k) {
        return poisson_log_mass(k, mean, k - mean) + poisson_log_mass(n - k, n * q, mean - k);
    };
    return hat.draw(sequence, n, [=](double k) { return log_mass(k) - log_mass(mode); });
}

INLINE double binomial_draw(Key key, u64 counter, double n, double p) {
    if (!(n >= 0.0 && n - floor(n) == 0.0 && p >= 0.0 && p <= 1.0)) return NOT_A_NUMBER;
    double rarer = rarer_outcomes(Sequence(key, counter), n, p > 0.5 ? 1.0 - p : p);
    return p > 0.5 ? n - rarer : rarer;
}

OUTLINE double von_mises_draw(Key key, u64 counter, double kappa) {
    if (!(kappa >= 0.0 && kappa < INF)) return NOT_A_NUMBER;
    Sequence sequence(key, counter);
    double offset = 0.5 + 0.25 / (hypot(kappa, 0.5) + kappa);
    double scale = sqrt(offset / (0.5 * offset + kappa) * 0.5);
    for (u64 attempt = 0; attempt < MAX_TRIES; attempt++) {
        double tangent = scale * tan(PI * (sequence.uniform() - 0.5));
        double c = offset + kappa * tangent * tangent * 2.0 / (1.0 + tangent * tangent);
        if (sequence.uniform() <= c * exp(1.0 - c)) return 2.0 * atan(tangent);
    }
    return NOT_A_NUMBER;
}

}  // namespace sampler
