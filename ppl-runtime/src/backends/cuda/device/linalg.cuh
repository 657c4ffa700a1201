// The operations of ppl-math's `linalg` module, shared among a team. The team must be in step on
// entry, and is in step on return. If an array is too short for the extents, the output is NaN.

namespace linalg {

#define SHARE(i, start, end) ROLLED for (i64 i = (start) + Team::rank(); i < (end); i += Team::size())

INLINE bool is_pivot(double size) { return size > 0.0 && size < INF; }

template <class Team, class Out> INLINE void fail_unless(bool sound, i64 size, Out &out) {
    Team::sync();
    if (Team::all(sound)) return;
    SHARE(at, 0, size) out[at] = NOT_A_NUMBER;
    Team::sync();
}

// Whether each array has room for a matrix of these extents.
template <class... Arrays> INLINE bool hold(i64 rows, i64 columns, Arrays &...arrays) {
    return rows >= 0 && columns >= 0 && (columns == 0 || ((rows <= arrays.length / columns) && ...));
}

#define REQUIRE(fits) if (!(fits)) return fail_unless<Team>(false, out.length, out)

template <class Team, class A, class Out> INLINE void copy(i64 size, A &a, Out &out) {
    SHARE(at, 0, size) out[at] = a[at];
    Team::sync();
}

template <class Team, class A, class Out> INLINE void cholesky(i64 n, A &a, Out &out) {
    REQUIRE(hold(n, n, a, out));
    bool sound = true;
    for (i64 j = 0; j < n; j++) {
        double known = 0.0;
        for (i64 k = 0; k < j; k++) known = fma(out[j * n + k], out[j * n + k], known);
        double pivot = a[j * n + j] - known, root = sqrt(pivot), reciprocal = 1.0 / root;
        sound &= is_pivot(pivot);
        if (Team::rank() == 0) out[j * n + j] = root;
        SHARE(i, j + 1, n) {
            double lower = a[i * n + j], gap = a[j * n + i] - lower;
            sound &= gap == 0.0 || fabs(gap) <= sqrt(a[i * n + i]) * sqrt(a[j * n + j]) * 1e-8;
            known = 0.0;
            for (i64 k = 0; k < j; k++) known = fma(out[i * n + k], out[j * n + k], known);
            out[i * n + j] = (lower + 0.5 * gap - known) * reciprocal;
            out[j * n + i] = 0.0;
        }
        Team::sync();
    }
    fail_unless<Team>(sound, n * n, out);
}

// Solves in place with the triangular matrix `entry(row, column)`. Returns whether it is regular.
template <class Team, class Entry, class X>
INLINE bool substitute(i64 n, i64 m, bool is_lower, Entry entry, X &x) {
    bool sound = true;
    for (i64 step = 0; step < n; step++) {
        i64 i = is_lower ? step : n - 1 - step;
        sound &= is_pivot(fabs(entry(i, i)));
        double reciprocal = 1.0 / entry(i, i);
        SHARE(column, 0, m) x[i * m + column] *= reciprocal;
        Team::sync();
        SHARE(at, is_lower ? (i + 1) * m : 0, is_lower ? n * m : i * m) {
            x[at] = fma(-entry(at / m, i), x[i * m + at % m], x[at]);
        }
        Team::sync();
    }
    return sound;
}

template <class Team, class L, class B, class Out>
INLINE void solve_lower(i64 n, i64 m, L &l, B &b, Out &out) {
    REQUIRE(hold(n, n, l) && hold(n, m, b, out));
    copy<Team>(n * m, b, out);
    auto entry = [&](i64 row, i64 column) -> double { return l[row * n + column]; };
    fail_unless<Team>(substitute<Team>(n, m, true, entry, out), n * m, out);
}

template <class Team, class L, class B, class Out>
INLINE void solve_lower_transposed(i64 n, i64 m, L &l, B &b, Out &out) {
    REQUIRE(hold(n, n, l) && hold(n, m, b, out));
    copy<Team>(n * m, b, out);
    auto entry = [&](i64 row, i64 column) -> double { return l[column * n + row]; };
    fail_unless<Team>(substitute<Team>(n, m, false, entry, out), n * m, out);
}

// The adjoint is L^-T S L^-1 / 2, where S mirrors the lower triangle of L^T l_bar.
template <class Team, class L, class Bar, class Out, class Work>
INLINE void cholesky_adjoint(i64 n, L &l, Bar &l_bar, Out &out, Work &work) {
    REQUIRE(hold(n, n, l, l_bar, out, work));
    SHARE(at, 0, n * n) {
        i64 i = at / n > at % n ? at / n : at % n, j = at / n + at % n - i;
        double sum = 0.0;
        for (i64 k = i; k < n; k++) sum = fma(l[k * n + i], l_bar[k * n + j], sum);
        work[at] = 0.5 * sum;
    }
    Team::sync();
    auto entry = [&](i64 row, i64 column) -> double { return l[column * n + row]; };
    substitute<Team>(n, n, false, entry, work);
    SHARE(at, 0, n * n) out[at] = work[at % n * n + at / n];
    Team::sync();
    fail_unless<Team>(substitute<Team>(n, n, false, entry, out), n * n, out);
}

template <class A> INLINE void swap(A &a, i64 first, i64 second) {
    double held = a[first];
    a[first] = a[second];
    a[second] = held;
}

// Makes `a` upper triangular by row operations with partial pivoting, and applies them to `x`.
template <class Team, class A, class X> INLINE void eliminate(i64 n, i64 m, A &a, X &x) {
    for (i64 k = 0; k < n; k++) {
        i64 best = k;
        for (i64 i = k + 1; i < n; i++) {
            if (fabs(a[i * n + k]) > fabs(a[best * n + k])) best = i;
        }
        Team::sync();
        SHARE(column, k, n) swap(a, k * n + column, best * n + column);
        SHARE(column, 0, m) swap(x, k * m + column, best * m + column);
        Team::sync();
        for (i64 i = k + 1; i < n; i++) {
            double factor = -a[i * n + k] / a[k * n + k];
            SHARE(j, k + 1, n) a[i * n + j] = fma(factor, a[k * n + j], a[i * n + j]);
            SHARE(j, 0, m) x[i * m + j] = fma(factor, x[k * m + j], x[i * m + j]);
        }
        Team::sync();
    }
}

template <class Team, class A, class B, class Out, class Work>
INLINE void solve(i64 n, i64 m, A &a, B &b, Out &out, Work &upper) {
    REQUIRE(hold(n, n, a, upper) && hold(n, m, b, out));
    copy<Team>(n * n, a, upper);
    copy<Team>(n * m, b, out);
    eliminate<Team>(n, m, upper, out);
    auto entry = [&](i64 row, i64 column) -> double { return upper[row * n + column]; };
    fail_unless<Team>(substitute<Team>(n, m, false, entry, out), n * m, out);
}

template <class Team, class A, class Out, class Work>
INLINE void log_det(i64 n, A &a, Out &out, Work &upper) {
    REQUIRE(hold(n, n, a, upper) && hold(1, 1, out));
    copy<Team>(n * n, a, upper);
    eliminate<Team>(n, 0, upper, out);
    double total = 0.0;
    for (i64 i = 0; i < n; i++) total += log(fabs(upper[i * n + i]));
    if (Team::rank() == 0) out[0] = is_finite(total) ? total : NOT_A_NUMBER;
    Team::sync();
}

template <class Team, class A, class B, class Out>
INLINE void matmul(i64 n, i64 k, i64 m, A &a, B &b, Out &out) {
    REQUIRE(hold(n, k, a) && hold(k, m, b) && hold(n, m, out));
    SHARE(at, 0, n * m) {
        double sum = 0.0;
        for (i64 j = 0; j < k; j++) sum = fma(a[at / m * k + j], b[j * m + at % m], sum);
        out[at] = sum;
    }
    Team::sync();
}

template <class Team, class A, class Out> INLINE void transpose(i64 n, i64 m, A &a, Out &out) {
    REQUIRE(hold(n, m, a, out));
    SHARE(at, 0, n * m) out[at] = a[at % n * m + at / n];
    Team::sync();
}

// Turns two lines of `count` elements, each `step` apart.
template <class Team, class A>
INLINE void rotate(i64 count, i64 step, double cosine, double sine, A &a, i64 first, i64 second) {
    Team::sync();
    SHARE(at, 0, count) {
        double x = a[first + at * step], y = a[second + at * step];
        a[first + at * step] = cosine * x - sine * y;
        a[second + at * step] = sine * x + cosine * y;
    }
    Team::sync();
}

// Jacobi's method, which has no step that a team cannot share. The matrix in `a` has no element above 1. The
// rotations also turn the columns that begin at `start` in `out`. Returns whether `a` has become diagonal.
template <class Team, class A, class Out> INLINE bool diagonalise(i64 n, A &a, Out &out, i64 start) {
    for (int sweep = 0; sweep < 60; sweep++) {
        bool is_diagonal = true;
        for (i64 p = 0; p < n; p++) {
            for (i64 q = p + 1; q < n; q++) {
                double off = a[p * n + q], half_gap = 0.5 * (a[q * n + q] - a[p * n + p]);
                if (!(fabs(off) > 1e-17)) continue;
                is_diagonal = false;
                double root = sqrt(half_gap * half_gap + off * off);
                double tangent = off / (half_gap < 0.0 ? half_gap - root : half_gap + root);
                double cosine = 1.0 / sqrt(1.0 + tangent * tangent), sine = tangent * cosine;
                rotate<Team>(n, 1, cosine, sine, a, p * n, q * n);
                rotate<Team>(n, n, cosine, sine, a, p, q);
                if (Team::rank() == 0) a[p * n + q] = 0.0, a[q * n + p] = 0.0;
                rotate<Team>(n, n, cosine, sine, out, start + p, start + q);
            }
        }
        if (is_diagonal) return true;
    }
    return false;
}

// The first row of `out` holds ascending values, and the second gets them with ties moved apart.
template <class Out> INLINE void separate(i64 n, Out &out) {
    double size = greater(fabs(out[0]), fabs(out[n - 1])), before = -INF;
    double rounding = 2.220446049250313e-16 * (size == 0.0 ? 1.0 : size);
    for (i64 j = 0; j < n; j++) {
        before = greater(out[j], before + 1e-8 * greater(fabs(out[j]), rounding));
        out[n + j] = before;
    }
}

template <class Team, class A, class Out, class Work> INLINE void eigh(i64 n, A &a, Out &out, Work &work) {
    REQUIRE(hold(n, n, a, work) && hold(n + 2, n, out));
    if (n == 0) return;
    double largest = 2.2250738585072014e-308;
    for (i64 at = 0; at < n * n; at++) largest = greater(largest, fabs(a[at]));
    bool sound = is_finite(largest);
    SHARE(at, 0, n * n) {
        double gap = a[at % n * n + at / n] - a[at];
        sound &= fabs(gap) <= 1e-8 * largest;
        work[at] = (a[at] + 0.5 * gap) / largest;
        out[2 * n + at] = at / n == at % n ? 1.0 : 0.0;
    }
    Team::sync();
    REQUIRE(Team::all(sound) && diagonalise<Team>(n, work, out, 2 * n));
    SHARE(j, 0, n) out[j] = largest * work[j * n + j];
    Team::sync();
    SHARE(at, 0, n * n) work[at] = out[2 * n + at];
    SHARE(j, 0, n) out[n + j] = out[j];
    Team::sync();
    SHARE(j, 0, n) {
        double value = out[n + j], first = 0.0;
        i64 rank = 0;
        for (i64 k = 0; k < n; k++) rank += out[n + k] < value || (out[n + k] == value && k < j);
        for (i64 i = 0; i < n && !(fabs(first) > 1e-8); i++) first = work[i * n + j];
        for (i64 i = 0; i < n; i++) out[(2 + i) * n + rank] = (first < 0.0 ? -1.0 : 1.0) * work[i * n + j];
        out[rank] = value;
        sound &= is_finite(value);
    }
    Team::sync();
    if (Team::rank() == 0) separate(n, out);
    fail_unless<Team>(sound, (n + 2) * n, out);
}

// The product of the jets that begin at `a` and `b`, each a matrix and, with two parts, its derivative.
template <class Team, int PARTS, class Work> INLINE void multiply_jets(i64 n, Work &work, i64 a, i64 b, i64 out) {
    SHARE(at, 0, n * n) {
        double value = 0.0, slope = 0.0;
        for (i64 k = 0; k < n; k++) {
            i64 left = a + at / n * n + k, right = b + k * n + at % n;
            value = fma(work[left], work[right], value);
            if (PARTS == 2) slope += work[left] * work[right + n * n] + work[left + n * n] * work[right];
        }
        work[out + at] = value;
        if (PARTS == 2) work[out + n * n + at] = slope;
    }
    Team::sync();
}

// With one part, the exponential of `a`. With two, its derivative at the transpose in the direction `bar`.
template <class Team, int PARTS, class A, class Bar, class Out, class Work>
INLINE void exponential(i64 n, A &a, Bar &bar, Out &out, Work &work) {
    REQUIRE(hold(n, n, a, bar, out) && hold(6 * PARTS * n, n, work));
    double norm = 0.0, fraction = 1.0;
    for (i64 i = 0; i < n; i++) {
        double size = 0.0;
        for (i64 j = 0; j < n; j++) size += fabs(a[i * n + j]);
        norm = greater(norm, size);
    }
    REQUIRE(is_finite(norm));
    while (norm * fraction > 0.25) fraction *= 0.5;
    i64 area = n * n, jet = PARTS * area, power = 3 * jet, next = 4 * jet, excess = 5 * jet;
    SHARE(at, 0, area) {
        work[at] = fraction * a[PARTS == 1 ? at : at % n * n + at / n];
        if (PARTS == 2) work[area + at] = fraction * bar[at];
    }
    SHARE(at, 0, jet) work[next + at] = 0.0;
    Team::sync();
    multiply_jets<Team, PARTS>(n, work, 0, 0, jet);
    multiply_jets<Team, PARTS>(n, work, 0, jet, 2 * jet);
    double factorial = 479001600.0;
    for (int k = 12; k > 0; factorial /= k * (k - 1) * (k - 2), k -= 3) {
        SHARE(at, 0, jet) {
            double group = work[2 * jet + at] + k * (work[jet + at] + (k - 1) * work[at]);
            work[power + at] = group / factorial + work[next + at];
        }
        Team::sync();
        if (k > 3) multiply_jets<Team, PARTS>(n, work, 2 * jet, power, next);
    }
    SHARE(i, 0, n) {
        work[excess + i] = work[power + i * n + i];
        work[power + i * n + i] += 1.0;
    }
    Team::sync();
    for (; fraction < 1.0; fraction *= 2.0) {
        multiply_jets<Team, PARTS>(n, work, power, power, next);
        SHARE(i, 0, n) {
            double grown = work[excess + i] * (work[excess + i] + 2.0);
            for (i64 k = 0; k < n; k++) grown += k == i ? 0.0 : work[power + i * n + k] * work[power + k * n + i];
            if (fabs(grown) < 0.5) work[next + i * n + i] = 1.0 + grown;
            work[excess + i] = fabs(grown) < 0.5 ? grown : work[next + i * n + i] - 1.0;
        }
        Team::sync();
        i64 held = power;
        power = next, next = held;
    }
    SHARE(at, 0, area) out[at] = work[power + jet - area + at];
    Team::sync();
}

template <class Team, class A, class Out, class Work> INLINE void matrix_exp(i64 n, A &a, Out &out, Work &work) {
    exponential<Team, 1>(n, a, a, out, work);
}

template <class Team, class A, class Bar, class Out, class Work>
INLINE void matrix_exp_adjoint(i64 n, A &a, Bar &bar, Out &out, Work &work) {
    exponential<Team, 2>(n, a, bar, out, work);
}

template <class A> INLINE void sift_down(A &heap, i64 at, i64 end) {
    for (i64 child; (child = 2 * at + 1) < end; at = child) {
        if (child + 1 < end && heap[child] < heap[child + 1]) child++;
        if (!(heap[at] < heap[child])) break;
        swap(heap, at, child);
    }
}

// Heapsort, by one member.
template <class Team, class A, class Out> INLINE void sort(i64 n, A &a, Out &out) {
    REQUIRE(hold(n, 1, a, out));
    copy<Team>(n, a, out);
    bool sound = true;
    if (Team::rank() == 0) {
        for (i64 at = 0; at < n; at++) sound &= !is_nan(out[at]);
        for (i64 at = n / 2; at-- > 0;) sift_down(out, at, n);
        for (i64 end = n - 1; end > 0; end--) {
            swap(out, 0, end);
            sift_down(out, 0, end);
        }
    }
    fail_unless<Team>(sound, n, out);
}

#undef REQUIRE
#undef SHARE

}  // namespace linalg
