// An emulated CUDA driver, which runs a block's threads as fibres on the calling thread.
//
// It is strict where a card might be forgiving. New memory holds garbage and ends at a guard
// page. Each thread runs as far as it can before the next begins, in an order that alternates
// between blocks, so a missing barrier gives wrong numbers; a barrier that some threads miss fails.
// In some launches the warps change places at each of their own barriers, which shows memory that they share.
// The blocks of a cooperative launch each have a thread, and take turns in the same way.

#include <dlfcn.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "thread.h"

namespace {

enum { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, NO_DEVICE = 100, INVALID_IMAGE = 200, INVALID_CONTEXT,
       NOT_FOUND = 500, LAUNCH_FAILED = 719, LAUNCH_TOO_LARGE = 720 };
constexpr size_t CAPACITY = 96 << 20, STACK = 256 << 10;
constexpr unsigned MAX_THREADS = 1024, MULTIPROCESSORS = 12;

typedef void (*Entry)(const Running *, void *);
enum State { READY, AT_WARP, AT_BLOCK, DONE, DIVERGED };

struct Fibre {
    jmp_buf resume;
    void *stack;
    State state;
    int place;
    uint64_t word;
};

struct Block {
    jmp_buf scheduler;
    Running running;
    Entry entry;
    void *arguments;
    unsigned current;
    bool gathering, any;
    Fibre fibres[MAX_THREADS];
    uint64_t words[MAX_THREADS];

    ~Block() {
        for (Fibre &fibre : fibres) free(fibre.stack);
    }
};

// The blocks that may wait for one another. Only the one at the front runs.
struct Column {
    std::mutex lock;
    std::condition_variable changed;
    std::vector<unsigned> queue;
    
};

thread_local Block *block;
thread_local Column *column;
thread_local void *context;
std::mutex memory_lock;
std::map<char *, size_t> allocations;
size_t used;

void suspend(State state) {
    Fibre &fibre = block->fibres[block->current];
    fibre.state = state;
    if (!_setjmp(fibre.resume)) _longjmp(block->scheduler, 1);
}

const uint64_t *meet_warp(uint64_t word, int place) {
    block->fibres[block->current].word = word;
    block->fibres[block->current].place = place;
    suspend(AT_WARP);
    return block->words + block->current / 32 * 32;
}

bool meet_block(bool holds) {
    block->gathering |= holds;
    suspend(AT_BLOCK);
    return block->any;
}

void serve() {
    for (;;) {
        block->entry(&block->running, block->arguments);
        suspend(DONE);
    }
}

void resume(unsigned thread) {
    block->current = thread;
    block->running.thread = {thread % 32, thread / 32, 0};
    if (_setjmp(block->scheduler)) return;
    Fibre &fibre = block->fibres[thread];
    if (fibre.stack) _longjmp(fibre.resume, 1);
    ucontext_t start;
    getcontext(&start);
    start.uc_stack.ss_sp = fibre.stack = malloc(STACK);
    start.uc_stack.ss_size = STACK;
    makecontext(&start, serve, 0);
    setcontext(&start);
}

// Runs a warp to its next barrier, or to its end.
State run_warp(unsigned first, bool backwards) {
    Fibre *fibres = block->fibres + first;
    for (unsigned step = 0; step < 32; step++) resume(first + (backwards ? 31 - step : step));
    for (unsigned member = 0; member < 32; member++) {
        if (fibres[member].state != fibres[0].state) return DIVERGED;
        if (fibres[0].state == AT_WARP && fibres[member].place != fibres[0].place) return DIVERGED;
        block->words[first + member] = fibres[member].word;
    }
    return fibres[0].state;
}

bool run_block(unsigned warps, bool backwards, bool interleaves) {
    for (std::vector<State> states(warps, READY);;) {
        for (unsigned step = 0; step < warps; step++) {
            unsigned warp = backwards ? warps - 1 - step : step;
            while (states[warp] <= AT_WARP) {
                states[warp] = run_warp(32 * warp, backwards);
                if (interleaves) break;
            }
        }
        auto count = [&](State state) { return std::count(states.begin(), states.end(), state); };
        if (count(AT_WARP) > 0) continue;
        if (count(AT_BLOCK) != warps) return count(DONE) == warps;
        block->any = block->gathering;
        block->gathering = false;
        states.assign(warps, READY);
    }
}

void await_turn(unsigned own) {
    std::unique_lock<std::mutex> guard(column->lock);
    column->changed.wait(guard, [=] { return column->queue.front() == own; });
}

void end_turn(bool has_ended) {
    std::lock_guard<std::mutex> guard(column->lock);
    std::rotate(column->queue.begin(), column->queue.begin() + 1, column->queue.end());
    if (has_ended) column->queue.pop_back();
    column->changed.notify_all();
}

// On a card, waiting for a block that has ended, or that may not have begun, would never end.
void pause_block() {
    if (!column || column->queue.size() == 1) abort();
    end_turn(false);
    await_turn(block->running.block.y);
}

bool launch_block(Entry entry, void *arguments, Triple place, Triple grid, unsigned warps, bool interleaves) {
    if (!block) block = new Block();
    block->entry = entry;
    block->arguments = arguments;
    block->running = {{}, place, {32, warps, 1}, grid, meet_warp, meet_block, pause_block};
    // After a failure its fibres are in the middle of a kernel.
    return run_block(warps, (place.x + place.y + grid.x + warps) % 2, interleaves) || (block = nullptr);
}

// Two in a row do, and then two do not, as a density takes two launches.
bool next_launch_interleaves() {
    thread_local unsigned launches;
    return launches++ / 2 % 2;
}

int refusal(Triple grid, Triple threads) {
    if (!context) return INVALID_CONTEXT;
    if (!grid.x || grid.x >> 31 || !grid.y || grid.y > 65535 || grid.z != 1) return INVALID_VALUE;
    return threads.x != 32 || !threads.y || 32 * threads.y > MAX_THREADS || threads.z != 1 ? INVALID_VALUE : SUCCESS;
}

size_t whole_pages(size_t bytes) { return (bytes + getpagesize() - 1) / getpagesize() * getpagesize(); }

int allocate(char **address, size_t bytes) {
    std::lock_guard<std::mutex> guard(memory_lock);
    if (!context) return INVALID_CONTEXT;
    if (bytes == 0) return INVALID_VALUE;
    if (bytes > CAPACITY || used + bytes > 16 * CAPACITY) return OUT_OF_MEMORY;
    size_t size = whole_pages(bytes);
    char *pages = (char *)mmap(0, size + getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages, size, PROT_READ | PROT_WRITE)) return OUT_OF_MEMORY;
    memset(pages, 0x7e, size);
    *address = pages + size - bytes;
    allocations[*address] = bytes;
    used += bytes;
    return SUCCESS;
}

int release(char *address) {
    std::lock_guard<std::mutex> guard(memory_lock);
    if (!context || !allocations.count(address)) abort();
    size_t bytes = allocations[address], size = whole_pages(bytes);
    munmap(address + bytes - size, size + getpagesize());
    allocations.erase(address);
    used -= bytes;
    return SUCCESS;
}

int in_context() { return context ? SUCCESS : INVALID_CONTEXT; }

int copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return in_context();
}

}  // namespace

extern "C" {

int cuInit(unsigned) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? NO_DEVICE : SUCCESS;
}

int cuDriverGetVersion(int *version) {
    const char *chosen = getenv("PPL_EMULATED_DRIVER");
    return *version = chosen ? atoi(chosen) : 13000, SUCCESS;
}

int cuDeviceGet(int *device, int) { return *device = 0; }

// Its compute capability is 9.0.
int cuDeviceGetAttribute(int *value, int attribute, int) {
    *value = attribute == 16 ? MULTIPROCESSORS : attribute == 75 ? 9 : 0;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **primary, int) { return *primary = &used, SUCCESS; }
int cuCtxSetCurrent(void *current) { return context = current, SUCCESS; }

// The card is small, so that tests need batches. Several may each fill it, as they run side by side.
int cuDeviceTotalMem_v2(size_t *total, int) { return *total = CAPACITY, SUCCESS; }
int cuMemAlloc_v2(char **address, size_t bytes) { return allocate(address, bytes); }
int cuMemFree_v2(char *address) { return release(address); }
int cuMemHostAlloc(char **address, size_t bytes, unsigned) { return allocate(address, bytes); }
int cuMemHostGetDevicePointer_v2(char **address, char *own, unsigned) { return *address = own, in_context(); }
int cuMemFreeHost(char *address) { return release(address); }
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, void *) { return copy(to, from, bytes); }
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, void *) { return copy(to, from, bytes); }
int cuStreamCreate(void **stream, unsigned) { return *stream = &used, in_context(); }
int cuStreamSynchronize(void *) { return in_context(); }
int cuStreamDestroy_v2(void *) { return in_context(); }

// The emulated NVRTC's image is the path of a shared library.
int cuModuleLoadData(void **module, const char *image) {
    return (*module = dlopen(image, RTLD_NOW)) ? in_context() : INVALID_IMAGE;
}

int cuModuleUnload(void *) { return in_context(); }

int cuModuleGetFunction(void **function, void *module, const char *name) {
    return (*function = dlsym(module, ("enter_" + std::string(name)).c_str())) ? in_context() : NOT_FOUND;
}

int cuLaunchKernel(Entry entry, unsigned across, unsigned down, unsigned deep, unsigned width,
                   unsigned warps, unsigned layers, unsigned, void *, void **parameters, void **) {
    if (int code = refusal({across, down, deep}, {width, warps, layers})) return code;
    bool interleaves = next_launch_interleaves();
    for (unsigned y = 0; y < down; y++) {
        for (unsigned x = 0; x < across; x++) {
            if (!launch_block(entry, parameters[0], {x, y, 0}, {across, down, 1}, warps, interleaves)) return LAUNCH_FAILED;
        }
    }
    return SUCCESS;
}

// A multiprocessor is sure to hold only one block.
int cuLaunchCooperativeKernel(Entry entry, unsigned across, unsigned down, unsigned deep, unsigned width,
                              unsigned warps, unsigned layers, unsigned, void *, void **parameters) {
    if (int code = refusal({across, down, deep}, {width, warps, layers})) return code;
    bool interleaves = next_launch_interleaves();
    if (across * down > MULTIPROCESSORS) return LAUNCH_TOO_LARGE;
    int code = SUCCESS;
    for (unsigned x = 0; x < across; x++) {
        Column own;
        for (unsigned y = 0; y < down; y++) own.queue.push_back(y);
        std::vector<std::thread> threads;
        for (unsigned y = 0; y < down; y++) {
            threads.emplace_back([&, y] {
                column = &own;
                await_turn(y);
                if (!launch_block(entry, parameters[0], {x, y, 0}, {across, down, 1}, warps, interleaves)) code = LAUNCH_FAILED;
                delete block;
                end_turn(true);
            });
        }
        for (std::thread &thread : threads) thread.join();
    }
    return code;
}

}
