// How the threads of a loop add to one array. No result depends on timing, so all repeat to the bit.

// The threads that take a pass of a loop in step. Unless they must, none waits for another.
template <bool IN_STEP> struct InStep : Solo {};
template <> struct InStep<true> : Warp {};

// A sum of logarithms that takes few of them, by multiplying while the product stays far from overflow.
struct LogSum {
    double product = 1.0, rest = 0.0;

    METHOD double total() const { return rest + log(product); }

    METHOD void add(double x) {
        double next = product * x;
        if (next > 1e-150 && next < 1e150) product = next;
        else *this = spill(*this, x);
    }

    OUTLINE LogSum spill(LogSum sum, double x) { return {1.0, sum.total() + log(x)}; }
};

// For a short array each thread keeps its own sums until the loop ends.
template <class Team, i64 N> struct OwnSums {
    static constexpr bool NEEDS_WHOLE_WARP = false;
    Own<N> sums = {};

    template <class Array> METHOD OwnSums(Array &, const Scratch &, int) {}

    template <class Array, class Index, class Addend> METHOD void add_distinct(Array &, Index at, Addend x, bool active) {
        if (active) write<Add>(sums, at, x);
    }

    template <class Array, class Addend> METHOD void add_common(Array &array, i64 at, Addend x, bool active) {
        add_distinct(array, at, x, active);
    }

    template <class Array, class Addend> METHOD void add_scattered(Array &array, double at, Addend x, bool active) {
        add_distinct(array, at, x, active);
    }

    template <class Array> METHOD void finish(Array &array) {
        double own = 0.0;
#pragma unroll
        for (int at = 0; at < N; at++) {
            double total = Warp::sum(sums[at]);
            if (at == Warp::rank()) own = total;
        }
        own = Team::template across_warps<Add>(own);
        // Elements that got nothing may be another team's.
        if (Team::warp() == 0 && own != 0.0) write<Add>(array, (i64)Warp::rank(), own);
    }
};

// A warp that is alone adds straight to the array.
struct Direct {
    template <class Array> METHOD Direct(Array &, const Scratch &, int) {}

    // Each lane adds to a different element.
    template <class Array> METHOD void add_distinct(Array &array, i64 at, double x, bool active) {
        if (active) write<Add>(array, at, x);
        Warp::sync();
    }

    template <class Array> METHOD void finish(Array &) {}
};

// The warps of a crew would add in any order, and rounding would show it. So each notes what it adds, and
// the largest addend of each element. That fixes a unit in which the addends are summed as integers.
template <class Team> struct Ledger {
    // Each of two integers holds this many bits of an addend, which leaves room for 2^33 addends.
    static constexpr int BITS = 30;

    struct Total {
        i64 largest;
        u64 high, low;
    };

    struct Entry {
        i64 at;
        double x;
    };

    const Scratch &scratch;
    int slot;
    Total *totals;
    // A warp's entries lie in runs of 32, between those of the other warps.
    Entry *entries;
    i64 length, room, count = 0;

    // It takes two slots.
    template <class Array>
    METHOD Ledger(Array &array, const Scratch &scratch, int slot) : scratch(scratch), slot(slot + 1) {
        Slot<1> words;
        scratch.claim(words, slot, 3 * array.length, 0, 1);
        fill<Team>(words, 0.0);
        Team::sync();
        totals = (Total *)words.start;
        length = words.length / 3;
        entries = (Entry *)(scratch.start + scratch.offset(slot + 1)) + 32 * Team::warp();
        room = scratch.room(slot + 1) / (2 * Team::size()) * 32;
    }

    METHOD Entry &entry(i64 number) const { return entries[(number >> 5) * Team::size() + (number & 31)]; }

    template <class Array> METHOD void add_distinct(Array &array, i64 at, double x, bool active) {
        active = active && place(at) < (u64)array.length;
        unsigned writers = Warp::vote(active);
        i64 number = count + __popc(writers & ((1u << Warp::rank()) - 1));
        count += __popc(writers);
        if (!active || number >= room) return;
        entry(number) = {at, x};
        // Magnitudes are ordered as their bits are, with NaN last.
        if (at < length) atomicMax(&totals[at].largest, (i64)to_bits(fabs(x)));
    }

    // The unit of the high integer is 2 to this power.
    static METHOD int unit(double largest) {
        int exponent;
        frexp(largest, &exponent);
        return exponent - BITS;
    }

    static METHOD void post(Total &total, double x) {
        double largest = from_bits(total.largest);
        // Among infinities, the integers count those of each sign.
        i64 high = x == INF, low = x == -INF;
        if (is_finite(largest)) {
            double units = ldexp(x, -unit(largest)), whole = rint(units);
            high = (i64)whole;
            low = (i64)rint((units - whole) * (1ll << BITS));
        }
        atomicAdd(&total.high, (u64)high);
        atomicAdd(&total.low, (u64)low);
    }

    static METHOD double value(const Total &total) {
        double largest = from_bits(total.largest);
        if (is_nan(largest)) return NOT_A_NUMBER;
        if (largest == INF) return (total.high ? INF : 0.0) - (total.low ? INF : 0.0);
        return ldexp((double)(i64)total.high + (double)(i64)total.low / (1ll << BITS), unit(largest));
    }

    template <class Array> METHOD void finish(Array &array) {
        if (count > room) scratch.want(slot, (count + 31) / 32 * 2 * Team::size());
        Team::sync();
        ROLLED for (i64 number = Warp::rank(); number < lesser(count, room); number += 32) {
            Entry own = entry(number);
            if (own.at < length) post(totals[own.at], own.x);
        }
        Team::sync();
        ROLLED for (i64 at = Team::rank(); at < length; at += Team::size()) array[at] += value(totals[at]);
    }
};

// For a long array, the lanes of a warp first settle among themselves what they add to each element.
template <class Target> struct WarpSums : Target {
    static constexpr bool NEEDS_WHOLE_WARP = true;

    template <class Array> METHOD WarpSums(Array &array, const Scratch &scratch, int slot) : Target(array, scratch, slot) {}

    // All lanes add to the same element.
    template <class Array> METHOD void add_common(Array &array, i64 at, double x, bool active) {
        Target::add_distinct(array, at, Warp::sum(active ? x : 0.0), Warp::rank() == 0);
    }

    // Lanes may name the same element; the first of them adds their total, taken in lane order.
    template <class Array> METHOD void add_scattered(Array &array, double at, double x, bool active) {
        i64 key = active ? (i64)place(at) : -2 - Warp::rank();
        unsigned peers = __match_any_sync(Warp::EVERYONE, key);
        bool is_first = __ffs(peers) - 1 == Warp::rank();
        double total = x;
        ROLLED for (unsigned rest = peers & (peers - 1); Warp::any(rest != 0); rest &= rest - 1) {
            double theirs = Warp::from(__ffs(rest) - 1, x);
            if (rest != 0) total += theirs;
        }
        Target::add_distinct(array, key, total, active && is_first);
    }
};

template <class Team, i64 N, bool IS_SHORT = (N > 0 && N <= SHORT), bool IS_WARP = Team::IS_WARP> struct SumsFor {
    typedef OwnSums<Team, N> Type;
};

template <class Team, i64 N> struct SumsFor<Team, N, false, true> {
    typedef WarpSums<Direct> Type;
};

template <class Team, i64 N> struct SumsFor<Team, N, false, false> {
    typedef WarpSums<Ledger<Team>> Type;
};

template <class Team, i64 N> using Sums = typename SumsFor<Team, N>::Type;

// Where each warp takes whole passes of a loop, it adds to a copy of the array. These are summed at the end.
template <class Team> struct Copies {
    Slot<1> own;
    int warps;
    i64 stride;

    template <class Array> METHOD Copies(Array &array, const Scratch &scratch, int slot, int warps)
        : warps(warps), stride(scratch.stride(slot, warps)) {
        scratch.claim(own, slot, array.length, lesser(Team::warp(), warps - 1), warps);
        if (Team::warp() < warps) fill<Warp>(own, 0.0);
        Warp::sync();
    }

    METHOD bool has_memory() const { return own.has_memory; }

    template <class Array> METHOD Array in_place_of(Array array) const {
        array.start = own.start;
        return array;
    }

    // The team must have met since the last pass. Several lanes share an element if there are many copies.
    template <class Array> METHOD void finish(Array &array) {
        const double *first = own.start - lesser(Team::warp(), warps - 1) * stride;
        int sharers = warps >= 32 ? 8 : 1, width = 32 / sharers;
        ROLLED for (i64 start = width * Team::warp(); start < own.length; start += width * Team::warps()) {
            i64 at = start + Warp::rank() % width;
            double total = 0.0;
#pragma unroll 8
            for (int copy = Warp::rank() / width; copy < warps; copy += sharers) {
                total += at < own.length ? first[copy * stride + at] : 0.0;
            }
            for (int step = 16; step >= width; step /= 2) total += Warp::from(Warp::rank() ^ step, total);
            if (Warp::rank() < width) write<Add>(array, at, total);
        }
    }
};

template <> struct Copies<Warp> {
    template <class Array> METHOD Copies(Array &, const Scratch &, int, int) {}
    METHOD bool has_memory() const { return true; }
    template <class Array> METHOD Array in_place_of(Array array) const { return array; }
    template <class Array> METHOD void finish(Array &) {}
};

// How many warps share such a loop: no more than its passes, and few enough that clearing and summing
// copies of `elements` numbers is quick.
template <class Team> INLINE int sharing(i64 passes, i64 elements) {
    return greater(lesser(lesser(passes, (1ll << 22) / (elements + 1)), (i64)Team::warps()), 1ll);
}
