// The operations of ppl-math's `linalg` module, shared among a team. The team must be in step on
// entry, and is in step on return. If an array is too short for the extents, the output is NaN.

namespace linalg {

#define SHARE(i, start, end) for (i64 i = (start) + Team::rank(); i < (end); i += Team::size())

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
