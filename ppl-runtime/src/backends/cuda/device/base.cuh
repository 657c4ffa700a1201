// Types, constants and teams of threads. NVRTC has no standard headers, so nothing is included.

typedef long long i64;
typedef unsigned long long u64;

#define INLINE static __device__ __forceinline__
#define OUTLINE static __device__ __noinline__
#define METHOD __device__ __forceinline__
// Before a loop that is not worth the time that the compiler would spend on unrolling it.
#define ROLLED _Pragma("unroll 1")

INLINE double from_bits(u64 bits) { return __longlong_as_double((i64)bits); }
INLINE u64 to_bits(double x) { return (u64)__double_as_longlong(x); }

#define INF from_bits(0x7ff0000000000000ull)
#define NOT_A_NUMBER from_bits(0x7ff8000000000000ull)
constexpr double PI = 3.141592653589793;
constexpr double LN_2 = 0.6931471805599453;
constexpr double HALF_LN_TAU = 0.9189385332046728;

INLINE bool is_nan(double x) { return x != x; }
INLINE bool is_finite(double x) { return fabs(x) < INF; }

// These pass NaN on.
template <class T> INLINE constexpr T greater(T a, T b) { return a > b || a != a ? a : b; }
template <class T> INLINE constexpr T lesser(T a, T b) { return a < b || a != a ? a : b; }

// A product that is rounded only once it has been added to something.
struct Product {
    double left, right;
    METHOD operator double() const { return left * right; }
};

// The ways in which a write changes its target.
struct Set {
    static METHOD void apply(double &target, double x) { target = x; }
};

struct Add {
    static METHOD double nothing() { return -0.0; }
    static METHOD void apply(double &target, double x) { target += x; }
    static METHOD void apply(double &target, Product x) { target = fma(x.left, x.right, target); }
};

struct Max {
    static METHOD double nothing() { return -INF; }
    static METHOD void apply(double &target, double x) { target = greater(target, x); }
};

struct First {
    static METHOD void apply(double &target, double x) { target = is_nan(target) ? x : target; }
};

// A team shares arrays. Its members split a loop as `for (i = rank(); i < n; i += size())`, and all
// must reach each `sync` and vote.
struct Solo {
    static METHOD int size() { return 1; }
    static METHOD int rank() { return 0; }
    static METHOD void sync() {}
    static METHOD bool any(bool holds) { return holds; }
    static METHOD bool all(bool holds) { return holds; }
    static METHOD double greatest(double x) { return x; }
};

// The threads of a block with one `threadIdx.y`, given that `blockDim.x` is 32.
struct Warp {
    static constexpr unsigned EVERYONE = 0xffffffffu;
    static constexpr bool IS_WARP = true;
    static METHOD int size() { return 32; }
    static METHOD int rank() { return threadIdx.x; }
    static METHOD void sync() { __syncwarp(EVERYONE); }
    static METHOD unsigned vote(bool holds) { return __ballot_sync(EVERYONE, holds); }
    static METHOD bool any(bool holds) { return vote(holds) != 0; }
    static METHOD bool all(bool holds) { return vote(holds) == EVERYONE; }
    static METHOD double from(int member, double x) { return __shfl_sync(EVERYONE, x, member); }
    static METHOD double from_first(double x) { return from(0, x); }

    // Partners add the same two numbers at each step, so every member gets the same bits.
    static METHOD double sum(double x) {
        for (int step = 16; step > 0; step /= 2) x += from(rank() ^ step, x);
        return x;
    }

    static METHOD double greatest(double x) {
        for (int step = 16; step > 0; step /= 2) x = greater(x, from(rank() ^ step, x));
        return from_first(x);
    }

    // As a `Crew` of one warp.
    static METHOD i64 form(double *) { return (i64)blockIdx.x * blockDim.y + threadIdx.y; }
    static METHOD int warps() { return 1; }
    static METHOD int warp() { return 0; }
    template <class Change> static METHOD double across_warps(double x) { return x; }
};
