// What a density's generated code sees. The host supplies `Team`, which computes one shard at one
// point, COORDINATES, SHARDS, and UNROLLING: by how much to unroll small loops in lanes.

struct Frame {
    typedef Slot<1> Shared;
    const double *inputs;
    double *position, *gradient;
    i64 shard;
    Scratch scratch;
    double total;

    METHOD void allocate_shared(Shared &array, int slot, i64 length) {
        scratch.claim(array, slot, length, 0, 1);
    }

    // One for each warp.
    METHOD void allocate_in_warp(Shared &array, int slot, i64 length) {
        scratch.claim(array, slot, length, Team::warp(), Team::warps());
    }

    template <class Array> METHOD void allocate_own(Array &array, int slot, i64 length) {
        scratch.claim(array, slot, length, Team::warp(), Team::warps());
    }
};

// The gradient must hold zeros, and every member must have seen that.
INLINE void model(Frame &frame);
