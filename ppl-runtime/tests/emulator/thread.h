// What an emulated thread knows, and the CUDA built-ins in terms of it.

#include <cstdint>

struct Triple {
    unsigned x, y, z;
};

struct Running {
    Triple thread, block, block_size, grid_size;
    // Waits for the whole warp, and returns the word that each member brought.
    const uint64_t *(*meet_warp)(uint64_t word, int place);
    // Waits for the whole block, and returns whether any thread brought true.
    bool (*meet_block)(bool holds);
    // Lets another block of a cooperative launch run.
    void (*pause)();
};

#ifdef KERNEL
#include <math.h>
#include <string.h>

#define __device__
#define __global__
#define __forceinline__ inline
#define __noinline__ inline
#define __launch_bounds__(...)
#define __shared__ static thread_local

static thread_local const Running *running;
#define threadIdx (running->thread)
#define blockIdx (running->block)
#define blockDim (running->block_size)
#define gridDim (running->grid_size)

inline long long __double_as_longlong(double x) {
    long long bits;
    memcpy(&bits, &x, 8);
    return bits;
}

inline double __longlong_as_double(long long bits) {
    double x;
    memcpy(&x, &bits, 8);
    return x;
}

inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline void __threadfence() {}
inline void __nanosleep(unsigned) { running->pause(); }
inline unsigned long long atomicAdd(unsigned long long *place, unsigned long long x) { return (*place += x) - x; }
template <class T> T __ldg(const T *place) { return *place; }
inline void __syncthreads() { running->meet_block(false); }
inline int __syncthreads_or(int holds) { return running->meet_block(holds); }
inline void atomicMax(long long *place, long long x) { *place = *place > x ? *place : x; }

inline const uint64_t *meet(unsigned members, uint64_t word, int place) {
    if (members != 0xffffffffu) __builtin_trap();
    return running->meet_warp(word, place);
}

inline void __syncwarp(unsigned members) { meet(members, 0, 1); }

inline unsigned __ballot_sync(unsigned members, bool holds) {
    const uint64_t *words = meet(members, holds, 2);
    unsigned votes = 0;
    for (int member = 0; member < 32; member++) votes |= words[member] << member;
    return votes;
}

inline double __shfl_sync(unsigned members, double x, int source) {
    return __longlong_as_double(meet(members, __double_as_longlong(x), 3)[source & 31]);
}

inline unsigned __match_any_sync(unsigned members, long long word) {
    const uint64_t *words = meet(members, word, 4);
    unsigned peers = 0;
    for (int member = 0; member < 32; member++) peers |= unsigned(words[member] == uint64_t(word)) << member;
    return peers;
}

template <class Arguments> void enter(void (*kernel)(Arguments), const Running *now, void *arguments) {
    running = now;
    kernel(*static_cast<Arguments *>(arguments));
}
#endif
