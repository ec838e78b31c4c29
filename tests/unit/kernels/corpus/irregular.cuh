// Kernels whose bytes depend on data, or form no few regions. These must come out as less than tight, and never wrong.

KERNEL byte_histogram(int *bins, const unsigned char *bytes, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        atomicAdd(&bins[bytes[i]], 1);
}
CASE(byte_histogram, BOUNDED) {
    launch(byte_histogram, pick(1, 4), 64, buffer, buffer, pick(1, 2000));
}

KERNEL shared_histogram(int *bins, const int *values, int n) {
    __shared__ int counts[64];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * 64 + threadIdx.x; i < n; i += 64 * gridDim.x)
        atomicAdd(&counts[values[i] & 63], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
CASE(shared_histogram, TIGHT) {
    launch(shared_histogram, pick(1, 4), 64, buffer, buffer, pick(1, 2000));
}

KERNEL gather(float *out, const float *table, const int *indices) {
    out[threadIdx.x] = table[indices[threadIdx.x]];
}
CASE(gather, OPEN) {
    launch(gather, 1, pick(1, 200), buffer, buffer, buffer);
}

KERNEL clamped_lookup(float *out, const float *table, const int *indices, int size) {
    out[threadIdx.x] = table[min(max(indices[threadIdx.x], 0), size - 1)];
}
CASE(clamped_lookup, BOUNDED) {
    launch(clamped_lookup, 1, pick(1, 200), buffer, buffer, buffer, pick(1, 80));
}

KERNEL store_if_large(int *out, const int *in, int threshold) {
    if (in[threadIdx.x] > threshold)
        out[threadIdx.x] = 1;
}
CASE(store_if_large, BOUNDED) {
    launch(store_if_large, 1, pick(1, 200), buffer, buffer, pick(0, 70));
}

KERNEL compact(int *out, int *count, const int *in) {
    if (in[threadIdx.x] & 1)
        out[atomicAdd(count, 1)] = in[threadIdx.x];
}
CASE(compact, OPEN) {
    launch(compact, 1, pick(1, 200), buffer, buffer, buffer);
}

KERNEL sparse_product(float *y, const int *row_starts, const int *columns, const float *values, const float *x) {
    float sum = 0;
    for (int i = row_starts[threadIdx.x]; i < row_starts[threadIdx.x + 1]; i++)
        sum += values[i] * x[columns[i]];
    y[threadIdx.x] = sum;
}
CASE(sparse_product, OPEN) {
    launch(sparse_product, 1, pick(1, 99), buffer, buffer, buffer, buffer, buffer);
}

KERNEL find_first(int *found, const int *rows, int wanted, int n) {
    for (int i = 0; i < n; i++) {
        if (rows[threadIdx.x * 100 + i] == wanted) {
            found[threadIdx.x] = i;
            return;
        }
    }
    found[100 + threadIdx.x] = -1;
}
CASE(find_first, BOUNDED) {
    launch(find_first, 1, pick(1, 30), buffer, buffer, pick(0, 63), pick(0, 90));
}

KERNEL binary_search(int *places, const int *sorted, int n) {
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < (int)threadIdx.x)
            low = middle + 1;
        else
            high = middle;
    }
    places[threadIdx.x] = low;
}
CASE(binary_search, OPEN) {
    launch(binary_search, 1, 64, buffer, buffer, pick(1, 900));
}

KERNEL lower_triangle(float *matrix, int side) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int column = 0; row < side && column <= row; column++)
        matrix[row * side + column] = 0;
}
CASE(lower_triangle, BOUNDED) {
    int side = pick(1, 200);
    launch(lower_triangle, covering(side, 32), 32, buffer, side);
}

KERNEL hashed_slots(int *table, unsigned mask) {
    table[(blockIdx.x * blockDim.x + threadIdx.x) * 2654435761U >> 8 & mask] = 1;
}
CASE(hashed_slots, BOUNDED) {
    launch(hashed_slots, pick(1, 9), 64, buffer, (1 << pick(1, 12)) - 1);
}

KERNEL either_buffer(int *small, int *large, const int *in) {
    (in[threadIdx.x] < 32 ? small : large)[threadIdx.x] = 1;
}
CASE(either_buffer, OPEN) {
    launch(either_buffer, 1, pick(1, 99), buffer, buffer, buffer);
}
