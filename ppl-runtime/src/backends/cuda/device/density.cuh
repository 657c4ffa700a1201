// The density and its gradient. A team computes one shard at one point, and a second kernel averages
// the shards. The host supplies SLOTS, and THREADS and BLOCKS_AT_ONCE, which limit the registers.

struct Arguments {
    const double *inputs;
    double *positions;
    // For each shard and then each point: the gradient, then the log density.
    double *parts;
    // In the host's memory: the slot sizes that are wanted, and then each point's averages.
    double *results;
    double *meetings;
    Scratch scratch;
    i64 scratch_words, points;
};

constexpr i64 PART = COORDINATES + 1;

// Neighbouring teams take the same shard at different points, and so share what they read.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE) density(Arguments arguments) {
    unsigned team = Team::form(arguments.meetings), points = arguments.points;
    if (team >= SHARDS * points) return;
    Output<PART, 1> part = {arguments.parts + team * PART};
    Frame frame = {arguments.inputs, arguments.positions + team % points * COORDINATES, part.start,
                   SHARDS > 1 ? team / points : 0, arguments.scratch, 0.0};
    frame.scratch.start += team * arguments.scratch_words;
    fill<Team>(part, 0.0);
    Team::sync();
    model(frame);
    if (Team::rank() == 0) part[COORDINATES] = frame.total;
}

// Each number of each point's result has a thread, or a block if there are more shards than FEW_SHARDS.
extern "C" __global__ void __launch_bounds__(32 * MOST_WARPS) average(Arguments arguments) {
    constexpr bool in_blocks = SHARDS > FEW_SHARDS;
    i64 threads = 32 * blockDim.y, thread = 32 * threadIdx.y + threadIdx.x, numbers = arguments.points * PART;
    for (i64 slot = thread; blockIdx.x == 0 && slot < SLOTS; slot += threads) {
        arguments.results[slot] = from_bits(arguments.scratch.wanted[slot]);
    }
    i64 number = in_blocks ? blockIdx.x : blockIdx.x * threads + thread;
    if (number >= numbers) return;
    double total = 0.0;
#pragma unroll 4
    for (i64 shard = in_blocks ? thread : 0; shard < SHARDS; shard += in_blocks ? threads : 1) {
        total += 1.0 / SHARDS * arguments.parts[shard * numbers + number];
    }
    if (in_blocks) total = Crew::across_block<Add>(Warp::sum(total));
    if (!in_blocks || thread == 0) arguments.results[SLOTS + number] = total;
}
