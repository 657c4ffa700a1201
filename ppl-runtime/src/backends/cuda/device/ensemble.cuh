// A whole Hamiltonian transition for each chain, by a team of its own. It mirrors `cpu/ensemble.rs`.
// The host supplies DIVERGENCE, and THREADS and BLOCKS_AT_ONCE, which limit the registers.

constexpr i64 DIM = COORDINATES;

struct Outcome {
    double logp, energy, energy_error, max_energy_error, steps, acceptance, gain, projection;
};

struct Totals {
    double origin, position, position_squared, slope, slope_squared, position_by_projection;
};

struct Arguments {
    const double *inputs;
    // Each holds all chains' positions, then their gradients, then their log densities. `before` is left as
    // it is, so that a transition which runs short of scratch memory can be made again.
    const double *before;
    double *after, *momenta;
    const double *scales, *centre, *weights, *axis;
    Outcome *outcomes;
    Totals *totals;
    double *meetings;
    Scratch scratch;
    sampler::Key stream;
    i64 scratch_words, chains, number, steps;
    double step_size;
};

// A member always takes the same coordinates, so it needs no barrier between one such loop and the next.
#define EACH(at) _Pragma("unroll 4") for (int at = Team::rank(); at < DIM; at += Team::size())

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE) transit(Arguments arguments) {
    i64 chain = Team::form(arguments.meetings), chains = arguments.chains;
    if (chain >= chains) return;
    const double *start = arguments.before + chain * DIM, *first_gradient = start + chains * DIM;
    double *position = arguments.after + chain * DIM, *gradient = position + chains * DIM;
    double *momentum = arguments.momenta + chain * DIM;
    Input<DIM> scales = {arguments.scales}, centre = {arguments.centre};
    Input<DIM> weights = {arguments.weights}, axis = {arguments.axis};
    Frame frame = {arguments.inputs, position, gradient, 0, arguments.scratch, 0.0};
    frame.scratch.start += chain * arguments.scratch_words;
    sampler::Key key = sampler::key_of(arguments.stream, chain, arguments.number);
    double step_size = arguments.step_size, squares = 0.0;

    // The first half of a leapfrog step.
    auto set_out = [&](int at, double from, double speed, double slope) {
        speed += 0.5 * step_size * scales[at] * slope;
        momentum[at] = speed;
        position[at] = from + step_size * scales[at] * speed;
        gradient[at] = 0.0;
    };
    EACH(at) {
        double speed = sampler::std_normal(key, at);
        squares += speed * speed;
        set_out(at, __ldg(start + at), speed, __ldg(first_gradient + at));
    }
    sum_each<Team>(squares);
    double first_logp = arguments.before[2 * chains * DIM + chain], first_energy = 0.5 * squares - first_logp;

    Outcome outcome = {};
    double error = 0.0;
    for (i64 left = arguments.steps; left > 0 && !(error > DIVERGENCE); left--) {
        Team::sync();
        frame.total = 0.0;
        model(frame);
        Team::sync();
        squares = 0.0;
        EACH(at) {
            double slope = gradient[at], speed = momentum[at] + 0.5 * step_size * scales[at] * slope;
            squares += speed * speed;
            if (left > 1) set_out(at, position[at], speed, slope);
            else momentum[at] = speed;
        }
        // Only the first member is sure to have the log density, and all must agree on when to stop.
        outcome.logp = Team::rank() == 0 ? frame.total : Add::nothing();
        sum_each<Team>(squares, outcome.logp);
        outcome.energy = 0.5 * squares - outcome.logp;
        error = is_finite(outcome.energy) ? outcome.energy - first_energy : INF;
        if (error > DIVERGENCE || fabs(error) > fabs(outcome.max_energy_error)) outcome.max_energy_error = error;
        outcome.steps++;
    }

    bool has_diverged = error > DIVERGENCE;
    outcome.acceptance = has_diverged ? 0.0 : fmin(exp(-error), 1.0);
    bool is_taken = sampler::std_uniform(key, DIM) < outcome.acceptance;
    double change = 0.0, rate = 0.0;
    EACH(at) {
        double from = __ldg(start + at), to = position[at];
        double before = (from - centre[at]) * weights[at], after = (to - centre[at]) * weights[at];
        change += after * after - before * before;
        rate += after * weights[at] * scales[at] * momentum[at];
        outcome.projection += ((is_taken ? to : from) - centre[at]) * axis[at];
        if (!is_taken) position[at] = from, gradient[at] = __ldg(first_gradient + at);
    }
    sum_each<Team>(change, rate, outcome.projection);
    outcome.gain = has_diverged ? 0.0 : change * rate;
    outcome.energy_error = is_taken ? error : 0.0;
    if (!is_taken) outcome.logp = first_logp, outcome.energy = first_energy;
    if (Team::rank() == 0) {
        arguments.outcomes[chain] = outcome;
        arguments.after[2 * chains * DIM + chain] = outcome.logp;
    }
}

// A block takes 32 coordinates, and its warps share the chains.
extern "C" __global__ void __launch_bounds__(32 * MOST_WARPS) add_up(Arguments arguments) {
    i64 at = lesser((i64)blockIdx.x * 32 + threadIdx.x, DIM - 1);
    const double *positions = arguments.after + at, *gradients = positions + arguments.chains * DIM;
    Totals totals = {positions[0]};
#pragma unroll 8
    for (i64 chain = threadIdx.y; chain < arguments.chains; chain += blockDim.y) {
        double offset = positions[chain * DIM] - totals.origin, slope = gradients[chain * DIM] - gradients[0];
        totals.position += offset;
        totals.position_squared += offset * offset;
        totals.slope += slope;
        totals.slope_squared += slope * slope;
        totals.position_by_projection += offset * arguments.outcomes[chain].projection;
    }
    totals.position = Crew::across_block<Add>(totals.position);
    totals.position_squared = Crew::across_block<Add>(totals.position_squared);
    totals.slope = Crew::across_block<Add>(totals.slope);
    totals.slope_squared = Crew::across_block<Add>(totals.slope_squared);
    totals.position_by_projection = Crew::across_block<Add>(totals.position_by_projection);
    if (threadIdx.y == 0) arguments.totals[at] = totals;
}
