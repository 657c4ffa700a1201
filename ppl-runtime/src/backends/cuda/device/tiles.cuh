// What is done with one variable of a batch of draws. These kernels serve every model.

struct Variable {
    // Its first element in the first tile.
    const double *start;
    double *out;
    i64 tile_words, size, draws;

    METHOD double at(i64 draw, i64 element) const {
        return start[draw / 32 * tile_words + element * 32 + draw % 32];
    }
};

// Writes [draw][element]. A block takes 32 draws by 32 elements.
extern "C" __global__ void to_rows(Variable variable) {
    // The extra column keeps a warp's reads in different banks.
    __shared__ double square[32][33];
    i64 across = (variable.size + 31) / 32;
    i64 first_draw = blockIdx.x / across * 32, first_element = blockIdx.x % across * 32;
    for (int row = threadIdx.y; row < 32 && first_element + row < variable.size; row += blockDim.y) {
        square[row][threadIdx.x] = variable.at(first_draw + threadIdx.x, first_element + row);
    }
    __syncthreads();
    i64 element = first_element + threadIdx.x;
    for (int row = threadIdx.y; row < 32 && first_draw + row < variable.draws; row += blockDim.y) {
        if (element < variable.size) {
            variable.out[(first_draw + row) * variable.size + element] = square[threadIdx.x][row];
        }
    }
}

// Writes each draw's first element that is NaN, or -1.
extern "C" __global__ void find_nan(Variable variable) {
    i64 draw = (i64)blockIdx.x * 32 + threadIdx.x, element = 0;
    if (draw >= variable.draws) return;
    while (element < variable.size && !is_nan(variable.at(draw, element))) element++;
    variable.out[draw] = element < variable.size ? element : -1;
}

// Writes each element's count, mean less its least, sum of squared distances, least and greatest,
// leaving out NaN. A warp takes one element, in two passes.
extern "C" __global__ void summarise(Variable variable) {
    i64 element = (i64)blockIdx.x * blockDim.y + threadIdx.y;
    if (element >= variable.size) return;
    double count = 0.0, total = 0.0, least = INF, most = -INF, squares = 0.0, error = 0.0;
#pragma unroll 8
    for (i64 draw = Warp::rank(); draw < variable.draws; draw += 32) {
        double x = variable.at(draw, element);
        count += is_nan(x) ? 0.0 : 1.0;
        total += is_nan(x) ? 0.0 : x;
        least = fmin(least, x);
        most = fmax(most, x);
    }
    count = Warp::sum(count);
    total = Warp::sum(total);
    least = -Warp::greatest(-least);
    most = Warp::greatest(most);
    // Rounding in the sum must not give a constant a spread.
    double mean = least == most ? least : total / count;
#pragma unroll 8
    for (i64 draw = Warp::rank(); draw < variable.draws; draw += 32) {
        double x = variable.at(draw, element);
        error += is_nan(x) ? 0.0 : x - mean;
        squares += is_nan(x) ? 0.0 : (x - mean) * (x - mean);
    }
    // What rounding cost the first pass, which matters far from zero.
    error = Warp::sum(error) / count;
    double results[] = {count, (mean - least) + error, Warp::sum(squares) - error * error * count, least, most};
    if (Warp::rank() < 5) variable.out[5 * element + Warp::rank()] = results[Warp::rank()];
}
