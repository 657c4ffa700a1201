// The density and its gradient. A warp computes one shard at one point, and a second kernel
// averages the shards. No sum depends on timing, so results repeat to the bit.
// The host supplies COORDINATES.

typedef Warp Team;

struct Frame {
    typedef Slot<1> Shared;
    const double *inputs, *position;
    double *gradient;
    i64 shard, shards;
    Scratch scratch;
    double total;

    METHOD void allocate_shared(Shared &array, int slot, i64 length) {
        scratch.claim(array, slot, length, 0, 1);
    }

    template <class Array> METHOD void allocate_own(Array &array, int slot, i64 length) {
        scratch.claim(array, slot, length, 0, 1);
    }
};

// Each lane adds to a different element.
template <class Array> INLINE void add_distinct(Array &array, i64 at, double x, bool active) {
    if (active) write<Add>(array, at, x);
    Warp::sync();
}

// Lanes may name the same element; the first of them adds their total, taken in lane order.
template <class Array> INLINE void add_scattered(Array &array, double at, double x, bool active) {
    i64 key = active ? (i64)place(at) : -2 - Warp::rank();
    unsigned peers = __match_any_sync(Warp::EVERYONE, key);
    double total = x;
    if (Warp::any(peers != 1u << Warp::rank())) {
        total = 0.0;
        for (int lane = 0; lane < 32; lane++) {
            double theirs = Warp::from(lane, x);
            if (peers >> lane & 1) total += theirs;
        }
    }
    add_distinct(array, key, total, __ffs(peers) - 1 == Warp::rank());
}

// All lanes add to the same element. For a short array they keep their own sums until the loop ends.
template <i64 N, bool IS_SHORT = (N > 0 && N <= SHORT)> struct Pool {
    template <class Array> METHOD void add(Array &array, i64 at, double x, bool active) {
        add_distinct(array, at, Warp::sum(active ? x : 0.0), Warp::rank() == 0);
    }

    template <class Array> METHOD void finish(Array &) {}
};

template <i64 N> struct Pool<N, true> {
    Own<N> sums = {};

    template <class Array> METHOD void add(Array &, i64 at, double x, bool active) {
        if (active) write<Add>(sums, at, x);
    }

    template <class Array> METHOD void finish(Array &array) {
        double own = 0.0;
#pragma unroll
        for (int at = 0; at < N; at++) {
            double total = Warp::sum(sums[at]);
            if (at == Warp::rank()) own = total;
        }
        add_distinct(array, Warp::rank(), own, true);
    }
};

INLINE void model(Frame &frame);

struct Arguments {
    const double *inputs, *positions;
    // For each shard and then each point: the gradient, then the log density.
    double *parts;
    double *results;
    Scratch scratch;
    i64 scratch_words, shards, points;
};

constexpr i64 PART = COORDINATES + 1;

// Neighbouring warps take the same shard at different points, and so share what they read.
extern "C" __global__ void __launch_bounds__(128) density(Arguments arguments) {
    i64 warp = (i64)blockIdx.x * blockDim.y + threadIdx.y;
    if (warp >= arguments.shards * arguments.points) return;
    Output<PART, 1> part = {arguments.parts + warp * PART};
    Frame frame = {arguments.inputs, arguments.positions + warp % arguments.points * COORDINATES,
                   part.start, warp / arguments.points, arguments.shards, arguments.scratch, 0.0};
    frame.scratch.start += warp * arguments.scratch_words;
    fill<Warp>(part, 0.0);
    model(frame);
    if (Warp::rank() == 0) part[COORDINATES] = frame.total;
}

// A block for each number of each point's result.
extern "C" __global__ void __launch_bounds__(1024) average(Arguments arguments) {
    __shared__ double totals[32];
    double total = 0.0, weight = 1.0 / arguments.shards;
    for (i64 shard = threadIdx.y * 32 + threadIdx.x; shard < arguments.shards; shard += 32 * blockDim.y) {
        total += weight * arguments.parts[shard * arguments.points * PART + blockIdx.x];
    }
    total = Warp::sum(total);
    if (Warp::rank() == 0) totals[threadIdx.y] = total;
    __syncthreads();
    total = Warp::sum(threadIdx.x < blockDim.y ? totals[threadIdx.x] : 0.0);
    if (threadIdx.x == 0 && threadIdx.y == 0) arguments.results[blockIdx.x] = total;
}
