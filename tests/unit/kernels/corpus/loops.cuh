// Grid-stride and counted loops, reductions and scans.

KERNEL grid_stride(float *out, const float *in, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        out[i] = 2 * in[i];
}
CASE(grid_stride, TIGHT) {
    launch(grid_stride, pick(1, 9), pick(1, 200), buffer, buffer, pick(0, 30000));
}

KERNEL grid_stride_to_size_t(int *out, size_t n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        out[i] = i;
}
CASE(grid_stride_to_size_t, TIGHT) {
    launch(grid_stride_to_size_t, pick(1, 4), pick(1, 100), buffer, pick(0, 60000));
}

KERNEL grid_stride_unrolled(double *out, const double *in, long n) {
#pragma unroll 4
    for (long i = blockIdx.x * (long)blockDim.x + threadIdx.x; i < n; i += (long)blockDim.x * gridDim.x)
        out[i] = in[i];
}
CASE(grid_stride_unrolled, TIGHT) {
    launch(grid_stride_unrolled, pick(1, 5), 32 * pick(1, 4), buffer, buffer, pick(0, 20000));
}

KERNEL unflatten_in_grid_stride(float *out, int width, int pitch, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        out[i / width * pitch + i % width] = 0;
}
CASE(unflatten_in_grid_stride, TIGHT) {
    launch(unflatten_in_grid_stride, pick(1, 5), 64, buffer, pick(20, 90), 100, pick(1, 9000));
}

KERNEL pool_in_grid_stride(float *out, const float *in, int height, int width, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
        int x = i % width, y = i / width % height, plane = i / width / height;
        if (x > 0)
            out[i] = in[(plane * 2 * height + 2 * y) * 2 * width + 2 * x];
    }
}
CASE(pool_in_grid_stride, TIGHT) {
    int height = pick(1, 30), width = pick(1, 30);
    launch(pool_in_grid_stride, pick(1, 5), 64, buffer, buffer, height, width, height * width * pick(1, 20));
}

KERNEL chunk_per_thread(int *out, int chunk, int n) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * chunk;
    for (int i = first; i < min(first + chunk, n); i++)
        out[i] = i;
}
CASE(chunk_per_thread, TIGHT) {
    launch(chunk_per_thread, 3, 32, buffer, pick(1, 90), pick(1, 6000));
}

KERNEL four_per_thread(float *out, const float *in, int n) {
    int i = blockIdx.x * 512 + threadIdx.x;
    for (int turn = 0; turn < 4 && i < n; turn++, i += 128)
        out[i] = in[i];
}
CASE(four_per_thread, TIGHT) {
    int n = pick(1, 9000);
    launch(four_per_thread, covering(n, 512), 128, buffer, buffer, n);
}

KERNEL matrix_times_vector(float *y, const float *matrix, const float *x, int rows, int columns, int pitch) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    float sum = 0;
    for (int column = 0; column < columns; column++)
        sum += matrix[row * pitch + column] * x[column];
    y[row] = sum;
}
CASE(matrix_times_vector, TIGHT) {
    launch(matrix_times_vector, 4, 32, buffer, buffer, buffer, pick(1, 128), pick(0, 70), pick(70, 90));
}

KERNEL row_per_warp(float *sums, const float *matrix, int rows, int columns) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows)
        return;
    float sum = 0;
    for (int column = lane; column < columns; column += 32)
        sum += matrix[row * 1000 + column];
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (lane == 0)
        sums[row] = sum;
}
CASE(row_per_warp, TIGHT) {
    int rows = pick(1, 50);
    launch(row_per_warp, covering(rows, 4), 128, buffer, buffer, rows, pick(1, 900));
}

KERNEL normalise_rows(float *out, const float *in, int columns) {
    const float *row = in + blockIdx.x * columns;
    float largest = 0;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        largest = max(largest, row[i]);
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        out[blockIdx.x * columns + i] = row[i] - largest;
}
CASE(normalise_rows, TIGHT) {
    launch(normalise_rows, pick(1, 20), 64, buffer, buffer, pick(1, 700));
}

KERNEL tree_reduction(float *sums, const float *in, unsigned n) {
    __shared__ float partial[128];
    unsigned i = blockIdx.x * blockDim.x * 2 + threadIdx.x;
    partial[threadIdx.x] = (i < n ? in[i] : 0) + (i + blockDim.x < n ? in[i + blockDim.x] : 0);
    for (unsigned half = blockDim.x / 2; half > 0; half >>= 1) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = partial[0];
}
CASE(tree_reduction, TIGHT) {
    int n = pick(1, 5000);
    launch(tree_reduction, covering(n, 256), 128, buffer, buffer, n);
}

KERNEL reduction_in_place(int *values) {
    int *mine = values + blockIdx.x * blockDim.x;
    for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
        if (threadIdx.x % (2 * distance) == 0)
            mine[threadIdx.x] += mine[threadIdx.x + distance];
        __syncthreads();
    }
}
CASE(reduction_in_place, TIGHT) {
    launch(reduction_in_place, pick(1, 5), 1 << pick(0, 9), buffer);
}

KERNEL dot_product(float *result, const float *a, const float *b, int n) {
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        sum += a[i] * b[i];
    atomicAdd(result, sum);
}
CASE(dot_product, TIGHT) {
    launch(dot_product, pick(1, 6), 64, buffer, buffer, buffer, pick(0, 9000));
}

KERNEL block_scan(int *out, int *totals, const int *in, int n) {
    __shared__ int running[2][128];
    int i = blockIdx.x * 128 + threadIdx.x, side = 0;
    running[0][threadIdx.x] = i < n ? in[i] : 0;
    for (unsigned distance = 1; distance < 128; distance <<= 1, side ^= 1) {
        __syncthreads();
        running[!side][threadIdx.x] =
            running[side][threadIdx.x] + (threadIdx.x >= distance ? running[side][threadIdx.x - distance] : 0);
    }
    if (i < n)
        out[i] = running[side][threadIdx.x];
    if (threadIdx.x == blockDim.x - 1)
        totals[blockIdx.x] = running[side][threadIdx.x];
}
CASE(block_scan, TIGHT) {
    int n = pick(1, 3000);
    launch(block_scan, covering(n, 128), 128, buffer, buffer, buffer, n);
}

KERNEL scan_columns_upwards(float *table, int rows, int pitch) {
    for (int row = rows - 2; row >= 0; row--)
        table[row * pitch + threadIdx.x] += table[(row + 1) * pitch + threadIdx.x];
}
CASE(scan_columns_upwards, TIGHT) {
    launch(scan_columns_upwards, 1, pick(1, 40), buffer, pick(0, 60), pick(40, 64));
}

KERNEL walk_pointers(int *out, const int *in, int rows, int columns, int gap) {
    out += threadIdx.x * 4000;
    for (int row = 0; row < rows; row++, out += gap)
        for (const int *at = in, *end = in + columns; at != end;)
            *out++ = *at++;
}
CASE(walk_pointers, TIGHT) {
    launch(walk_pointers, 1, pick(1, 8), buffer, buffer, pick(0, 60), pick(0, 50), pick(0, 9));
}

KERNEL ping_pong(float *a, float *b, int steps) {
    for (int step = 0; step < steps; step++) {
        b[threadIdx.x] = a[threadIdx.x + 1];
        __syncthreads();
        float *old = a;
        a = b;
        b = old;
    }
}
CASE(ping_pong, TIGHT) {
    launch(ping_pong, 1, pick(1, 99), buffer, buffer, pick(0, 11));
}

KERNEL convolve(float *out, const float *in, const float *taps, int radius, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float sum = 0;
    for (int k = -radius; k <= radius; k++)
        if (i + k >= 0 && i + k < n)
            sum += in[i + k] * taps[k + radius];
    out[i] = sum;
}
CASE(convolve, TIGHT) {
    int n = pick(1, 2000);
    launch(convolve, covering(n, 128), 128, buffer, buffer, buffer, pick(0, 7), n);
}

KERNEL local_window(float *out, const float *in, int width) {
    float window[16];
    for (int k = 0; k < width; k++)
        window[k] = in[threadIdx.x * 20 + k];
    for (int k = 0; k < width; k++)
        out[k * 100 + threadIdx.x] = window[width - 1 - k];
}
CASE(local_window, TIGHT) {
    launch(local_window, 1, pick(1, 64), buffer, buffer, pick(1, 16));
}

KERNEL escape_time(int *counts, float step, int limit) {
    float c = step * threadIdx.x, z = 0;
    int count = 0;
    while (z < 4 && count < limit) {
        z = z * z + c;
        count++;
    }
    counts[blockIdx.x * blockDim.x + threadIdx.x] = count;
}
CASE(escape_time, TIGHT) {
    launch(escape_time, pick(1, 9), pick(1, 99), buffer, 0.01f, pick(0, 50));
}
