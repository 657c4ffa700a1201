// A crew is a team of many warps: all those of the blocks with one `blockIdx.x`. If there are several
// such blocks the launch is cooperative, so that none waits at a barrier for one that has not begun.
// The host supplies MOST_WARPS, the most in a block.

// A size of 0 is taken from the launch. Constant ones compile far sooner.
template <int BLOCKS, int WARPS> struct CrewOf {
    static constexpr bool IS_WARP = false;

    static METHOD int blocks() { return BLOCKS ? BLOCKS : gridDim.y; }
    static METHOD int block() { return BLOCKS == 1 ? 0 : blockIdx.y; }
    static METHOD int own_warps() { return WARPS ? WARPS : blockDim.y; }

    // Where a crew's blocks meet: a count of arrivals, which begins at 0, and then two boards that
    // have 32 numbers for each block. They take turns, so one is never written while it is read.
    struct Meeting {
        double *words;
        int turn;
    };

    static METHOD Meeting &meeting() {
        __shared__ Meeting own;
        return own;
    }

    static METHOD bool leads_block() { return threadIdx.x == 0 && threadIdx.y == 0; }

    // A kernel calls this first. It gives the crew's number.
    static METHOD i64 form(double *meetings) {
        if (leads_block()) meeting() = {meetings + blockIdx.x * (32 + 64ll * blocks()), 0};
        __syncthreads();
        return blockIdx.x;
    }

    static METHOD int warps() { return blocks() * own_warps(); }
    static METHOD int warp() { return block() * own_warps() + threadIdx.y; }

    // The fences pass on the whole block's writes, and make it see those of the others.
    OUTLINE void meet_other_blocks() {
        u64 *arrivals = (u64 *)meeting().words;
        __threadfence();
        u64 everyone = (atomicAdd(arrivals, 1ull) / blocks() + 1) * blocks();
        while (*(volatile u64 *)arrivals < everyone) __nanosleep(32);
        __threadfence();
        meeting().turn ^= 1;
    }

    static METHOD void sync() {
        __syncthreads();
        if (blocks() == 1) return;
        if (leads_block()) meet_other_blocks();
        __syncthreads();
    }

    template <class Change> static METHOD double across_block(double x) {
        __shared__ double posted[MOST_WARPS][32];
        posted[threadIdx.y][threadIdx.x] = x;
        __syncthreads();
        x = Change::nothing();
        for (int warp = 0; warp < own_warps(); warp++) Change::apply(x, posted[warp][threadIdx.x]);
        __syncthreads();
        return x;
    }

    // Combines each lane's number with those of that lane in the other warps, in a fixed order. It is a barrier too.
    template <class Change> OUTLINE double across_warps(double x) {
        x = across_block<Change>(x);
        if (blocks() == 1) return x;
        double *board = meeting().words + 32 + 32 * blocks() * meeting().turn + threadIdx.x;
        if (threadIdx.y == 0) board[32 * block()] = x;
        sync();
        x = Change::nothing();
#pragma unroll 4
        for (int other = threadIdx.y; other < blocks(); other += own_warps()) Change::apply(x, board[32 * other]);
        return across_block<Change>(x);
    }

    static METHOD bool any(bool holds) {
        if (blocks() == 1) return __syncthreads_or(holds);
        return across_warps<Max>(Warp::any(holds)) > 0.0;
    }

    static METHOD bool all(bool holds) { return !any(!holds); }

    // Each lane's number in the first warp.
    static METHOD double from_first_warp(double x) { return across_warps<Add>(warp() == 0 ? x : Add::nothing()); }
};

typedef CrewOf<0, 0> Crew;

// Every thread of a crew is a member.
template <int BLOCKS, int WARPS> struct Threads : CrewOf<BLOCKS, WARPS> {
    typedef CrewOf<BLOCKS, WARPS> Warps;
    static METHOD int size() { return 32 * BLOCKS * WARPS; }
    static METHOD int rank() { return 32 * Warps::warp() + threadIdx.x; }
    static METHOD double from_first(double x) { return Warps::from_first_warp(Warp::from_first(x)); }
};

// `Whole`, or only its first warp where there is too little to share between barriers.
template <class Whole, bool IS_WORTH_SHARING> struct Part {
    typedef Whole Team;
    static METHOD bool takes_part() { return true; }
    static METHOD double publish(double x) { return x; }
};

template <class Whole> struct Part<Whole, false> {
    typedef Warp Team;
    static METHOD bool takes_part() { return Whole::warp() == 0; }

    // Tells the other warps a number that this one found.
    static METHOD double publish(double x) {
        return Whole::template across_warps<Add>(takes_part() ? x : Add::nothing());
    }
};

// Combines up to 32 numbers over a team's warps at once. The lanes of a warp must agree on each.
template <class Team, class Change, class... Reals> INLINE void combine_warps(Reals &...numbers) {
    if (Team::IS_WARP) return;
    double own = 0.0;
    int lane = 0;
    ((own = lane++ == Warp::rank() ? numbers : own), ...);
    own = Team::template across_warps<Change>(own);
    lane = 0;
    ((numbers = Warp::from(lane++, own)), ...);
}

// Replaces each number with its sum over the team's members.
template <class Team, class... Reals> INLINE void sum_each(Reals &...numbers) {
    ((numbers = Warp::sum(numbers)), ...);
    combine_warps<Team, Add>(numbers...);
}
