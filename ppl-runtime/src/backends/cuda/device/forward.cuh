// Forward sampling. A crew makes a tile of 32 draws, stored as [element][draw] so that a warp's
// reads and writes are contiguous. The host supplies ELEMENTS and FITTED: the numbers in one
// draw, and those that it takes from a trace.

// The threads of a crew with one `threadIdx.x`, which share a draw. Barriers and votes span the crew.
struct Team : Crew {
    static METHOD int size() { return warps(); }
    static METHOD int rank() { return warp(); }
    static METHOD double from_first(double x) { return from_first_warp(x); }
};

struct Frame {
    typedef Slot<32> Shared;
    // `constants` holds each variable's stream, and then the given values that all draws share.
    const double *inputs, *constants, *fitted;
    double *values;
    u64 chain, draw;
    Scratch scratch;
    bool has_nan;

    METHOD sampler::Key key(int variable) const {
        sampler::Key stream = {to_bits(constants[2 * variable]), to_bits(constants[2 * variable + 1])};
        return sampler::key_of(stream, chain, draw);
    }

    METHOD void allocate_shared(Shared &array, int slot, i64 length) {
        scratch.claim(array, slot, length, 0, 1);
    }

    template <class Array> METHOD void allocate_own(Array &array, int slot, i64 length) {
        scratch.claim(array, slot, length, Team::rank(), Team::size());
    }
};

INLINE void model(Frame &frame);

struct Arguments {
    const double *inputs, *constants, *fitted;
    double *tiles;
    i64 *has_nan;
    double *meetings;
    Scratch scratch;
    i64 scratch_words, chain, first, draws;
};

// Spare threads of the last tile repeat the last draw.
extern "C" __global__ void __launch_bounds__(32 * MOST_WARPS) forward(Arguments arguments) {
    i64 tile = Team::form(arguments.meetings), draw = lesser(tile * 32 + threadIdx.x, arguments.draws - 1);
    Frame frame = {arguments.inputs, arguments.constants, arguments.fitted + draw * FITTED,
                   arguments.tiles + tile * ELEMENTS * 32 + threadIdx.x, (u64)arguments.chain,
                   (u64)(arguments.first + draw), arguments.scratch, false};
    frame.scratch.start += tile * arguments.scratch_words;
    model(frame);
    if (frame.has_nan) atomicMax(arguments.has_nan, 1ll);
}
