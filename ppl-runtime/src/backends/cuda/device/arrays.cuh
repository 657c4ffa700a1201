// The arrays and integer arithmetic of generated code. Any index is safe: outside an array, a read
// gives NaN and a write does nothing.

// An index that is never used may be anything, so integers wrap.
INLINE constexpr i64 plus(i64 a, i64 b) { return (i64)((u64)a + (u64)b); }
INLINE constexpr i64 times(i64 a, i64 b) { return (i64)((u64)a * (u64)b); }
INLINE constexpr double plus(double a, double b) { return a + b; }
INLINE constexpr double times(double a, double b) { return a * b; }
INLINE double quotient(double a, double b) { return floor(a / b); }

INLINE constexpr i64 quotient(i64 a, i64 b) {
    if (b == 0 || b == -1) return times(a, b);
    return a / b - (a % b >= 0 ? 0 : b > 0 ? 1 : -1);
}

INLINE i64 to_integer(double x) {
    const i64 most = 0x7fffffffffffffffll;
    return fabs(x) < 0x1p63 ? (i64)x : x > 0.0 ? most : x < 0.0 ? -most - 1 : 0;
}

// An array this short, by constant extents, can live in registers.
constexpr i64 SHORT = 32;
constexpr i64 UNKNOWN = -1;
INLINE constexpr int unrolling(i64 passes) { return passes > 0 && passes <= SHORT ? passes : 4; }

// No thread writes it while the kernel runs.
template <i64 N> struct Input {
    static constexpr i64 length = N;
    static constexpr bool has_memory = true;
    const double *start;
    METHOD double operator[](i64 at) const { return __ldg(start + at); }
};

// Where each thread of a warp has its own array, they interleave with a STEP of 32.
template <i64 N, int STEP> struct Output {
    static constexpr i64 length = N;
    static constexpr bool has_memory = true;
    double *start;
    METHOD double &operator[](i64 at) const { return start[at * STEP]; }
};

template <int STEP> struct Slot {
    i64 length = 0;
    bool has_memory = false;
    double *start = nullptr;
    METHOD double &operator[](i64 at) const { return start[at * STEP]; }
};

template <i64 N, bool IS_SHORT = (N > 0 && N <= SHORT)> struct Own : Slot<32> {};

template <i64 N> struct Own<N, true> {
    static constexpr i64 length = N;
    static constexpr bool has_memory = true;
    double elements[N];
    METHOD double &operator[](i64 at) { return elements[at]; }
};

// Working memory, with a slot for each array. A kernel that finds one too small leaves that array
// empty and says what it wanted; the host then makes room and runs it again.
struct Scratch {
    double *start;
    const i64 *offsets;
    i64 *wanted;

    METHOD i64 offset(int slot) const { return __ldg(offsets + slot); }
    METHOD i64 room(int slot) const { return offset(slot + 1) - offset(slot); }

    // The words from one of a slot's copies to the next. Threads may want different lengths, so those cannot decide it.
    METHOD i64 stride(int slot, int copies) const { return room(slot) / 32 / copies * 32; }

    METHOD void want(int slot, i64 words) const {
        if (wanted[slot] < words) atomicMax(wanted + slot, words);
    }

    // Places copy number `copy` of `copies`, each of which is STEP interleaved arrays.
    template <int STEP>
    METHOD void claim(Slot<STEP> &array, int slot, i64 length, int copy, int copies) const {
        length = greater(length, 0ll);
        i64 words = lesser(length, 1ll << 40) * STEP, apart = stride(slot, copies);
        array.has_memory = words <= apart;
        array.length = array.has_memory ? length : 0;
        array.start = start + offset(slot) + apart * copy + threadIdx.x % STEP;
        if (!array.has_memory) want(slot, (words + 31) / 32 * 32 * copies);
    }

    template <i64 N> METHOD void claim(Own<N, true> &, int, i64, int, int) const {}
};

template <class... Arrays> INLINE bool have_memory(Arrays &...arrays) {
    return (arrays.has_memory && ...);
}

// The position that an index names; one outside every array if it names none.
INLINE u64 place(i64 at) { return at; }
INLINE u64 place(double at) { return at >= 0.0 && at < 0x1p62 ? (u64)at : ~0ull; }

template <class Array, class Index> INLINE double read(Array &array, Index at) {
    return place(at) < (u64)array.length ? array[place(at)] : NOT_A_NUMBER;
}

template <class Change, class Array, class Index, class Real> INLINE void write(Array &array, Index at, Real x) {
    if (place(at) < (u64)array.length) Change::apply(array[place(at)], x);
}

template <class Team, class Array> INLINE void fill(Array &array, double x) {
    ROLLED for (i64 at = Team::rank(); at < array.length; at += Team::size()) array[at] = x;
}
