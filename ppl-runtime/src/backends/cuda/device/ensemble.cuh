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
    double *after, *velocities;
    const double *scales, *variances, *directions, *step_sizes, *centre, *weights, *axis;
    Outcome *outcomes;
    Totals *totals;
    double *meetings;
    Scratch scratch;
    sampler::Key stream;
    i64 scratch_words, chains, number, steps, rank;
};

// A member always takes the same coordinates, so it needs no barrier between one such loop and the next.
#define EACH(at) _Pragma("unroll 4") for (int at = Team::rank(); at < DIM; at += Team::size())

// Lane k of each warp holds the numbers that belong to direction k.
struct Directions {
    const double *units;
    int rank;
    double variance;

    // A vector's part along each direction. Four are found at a time, which share the vector's elements.
    template <class Vector> METHOD double parts(Vector vector) const {
        double own = 0.0;
        for (int first = 0; first < rank; first += 4) {
            double sums[4] = {};
            EACH(at) {
                double x = vector(at);
#pragma unroll
                for (int k = 0; k < 4; k++) sums[k] = fma(x, __ldg(units + (first + k) * DIM + at), sums[k]);
            }
#pragma unroll
            for (int k = 0; k < 4; k++) {
                double sum = Warp::sum(sums[k]);
                if (first + k == Warp::rank() && first + k < rank) own = sum;
            }
        }
        return rank > 0 ? Team::across_warps<Add>(own) : 0.0;
    }

    // Calls `visit` with each coordinate, and its element of the vector that has these parts and no other.
    template <class Visit> METHOD void combine(double parts, Visit visit) const {
        for (int first = Team::rank(); first - Warp::rank() < DIM; first += 4 * Team::size()) {
            double sums[4] = {};
            for (int k = 0; k < rank; k++) {
                double part = Warp::from(k, parts);
#pragma unroll
                for (int own = 0; own < 4; own++) {
                    int at = lesser(first + own * Team::size(), (int)DIM - 1);
                    sums[own] = fma(part, __ldg(units + k * DIM + at), sums[own]);
                }
            }
#pragma unroll
            for (int own = 0; own < 4; own++) {
                if (first + own * Team::size() < DIM) visit(first + own * Team::size(), sums[own]);
            }
        }
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE) transit(Arguments arguments) {
    i64 chain = Team::form(arguments.meetings), chains = arguments.chains;
    if (chain >= chains) return;
    Input<DIM> start = {arguments.before + chain * DIM}, first_gradient = {start.start + chains * DIM};
    double *position = arguments.after + chain * DIM, *gradient = position + chains * DIM;
    double *velocity = arguments.velocities + chain * DIM;
    Input<DIM> scales = {arguments.scales}, centre = {arguments.centre};
    Input<DIM> weights = {arguments.weights}, axis = {arguments.axis};
    int rank = arguments.rank;
    Directions directions = {arguments.directions, rank, Warp::rank() < rank ? arguments.variances[Warp::rank()] : 1.0};
    Frame frame = {arguments.inputs, position, gradient, 0, arguments.scratch, 0.0};
    frame.scratch.start += chain * arguments.scratch_words;
    sampler::Key key = sampler::key_of(arguments.stream, chain, arguments.number);

    double kinetic = 0.0;
    for (int at = Team::rank(); at < DIM; at += Team::size()) {
        double speed = sampler::std_normal(key, at);
        kinetic += 0.5 * speed * speed;
        velocity[at] = speed, position[at] = start[at], gradient[at] = first_gradient[at];
    }
    sum_each<Team>(kinetic);
    double parts = directions.parts([&](int at) { return velocity[at]; });
    directions.combine((sqrt(directions.variance) - 1.0) * parts, [&](int at, double extra) { velocity[at] += extra; });
    double first_logp = arguments.before[2 * chains * DIM + chain], first_energy = kinetic - first_logp;

    // The first pass has the gradient from before, and only sets out.
    Outcome outcome = {};
    double step_size = arguments.step_sizes[chain], error = 0.0;
    for (i64 step = 0;; step++) {
        bool is_last = step == arguments.steps;
        double push = step == 0 || is_last ? 0.5 * step_size : step_size, power = 0.0, growth = 0.0;
        parts = directions.parts([&](int at) { return scales[at] * gradient[at]; });
        directions.combine((directions.variance - 1.0) * parts, [&](int at, double extra) {
            double force = scales[at] * gradient[at], acceleration = force + extra, speed = velocity[at];
            power += force * speed;
            growth += force * acceleration;
            velocity[at] = speed += push * acceleration;
            if (!is_last) position[at] += step_size * scales[at] * speed, gradient[at] = 0.0;
        });
        // Only the first member is sure to have the log density, and all must agree on when to stop.
        outcome.logp = Team::rank() == 0 ? frame.total : Add::nothing();
        sum_each<Team>(power, growth, outcome.logp);
        auto kinetic_after = [&](double time) { return kinetic + time * (power + 0.5 * time * growth); };
        if (step > 0) {
            outcome.energy = kinetic_after(0.5 * step_size) - outcome.logp;
            error = is_finite(outcome.energy) ? outcome.energy - first_energy : INF;
            if (error > DIVERGENCE || fabs(error) > fabs(outcome.max_energy_error)) outcome.max_energy_error = error;
            outcome.steps++;
        }
        if (is_last || error > DIVERGENCE) break;
        kinetic = kinetic_after(push);
        Team::sync();
        frame.total = 0.0;
        model(frame);
        Team::sync();
    }

    auto before = [&](int at) { return (start[at] - centre[at]) * weights[at]; };
    auto after = [&](int at) { return (position[at] - centre[at]) * weights[at]; };
    double parts_before = directions.parts(before), parts_after = directions.parts(after);
    parts = directions.parts([&](int at) { return velocity[at]; });
    double shrinking = Team::warp() == 0 ? 1.0 / directions.variance - 1.0 : 0.0;
    double change = shrinking * (parts_after * parts_after - parts_before * parts_before);
    double rate = shrinking * parts_after * parts;
    bool has_diverged = error > DIVERGENCE;
    outcome.acceptance = has_diverged ? 0.0 : fmin(exp(-error), 1.0);
    bool is_taken = sampler::std_uniform(key, DIM) < outcome.acceptance;
    EACH(at) {
        change += after(at) * after(at) - before(at) * before(at);
        rate += after(at) * velocity[at];
        if (!is_taken) position[at] = start[at], gradient[at] = first_gradient[at];
        outcome.projection += (position[at] - centre[at]) * axis[at];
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
