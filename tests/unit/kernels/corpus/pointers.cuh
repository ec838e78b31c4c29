// Kernels that use a pointer as more than the base of their addresses.
// Those named pinned_ depend on where a buffer lies, so the footprint cache may miss when it moves.

static inline char *unaligned(int unit) {
    return static_cast<char *>(buffer) + pick(0, 1) * pick(0, 63) * unit;
}

KERNEL optional_bias(float *out, const float *bias) {
    out[threadIdx.x] = bias ? bias[threadIdx.x] : 0;
}
CASE(optional_bias, TIGHT) {
    launch(optional_bias, 1, pick(1, 200), buffer, pick(0, 1) ? static_cast<float *>(buffer) : nullptr);
}

KERNEL wide_if_aligned(char *out) {
    if ((size_t)out % 16 == 0)
        ((int *)out)[threadIdx.x] = 0;
    else
        out[threadIdx.x] = 0;
}
CASE(wide_if_aligned, TIGHT) {
    launch(wide_if_aligned, 1, pick(1, 200), unaligned(1));
}

KERNEL wide_if_both_aligned(char *out, const char *in) {
    if ((((size_t)out | (size_t)in) & 3) == 0)
        ((int *)out)[threadIdx.x] = ((const int *)in)[threadIdx.x];
    else
        out[threadIdx.x] = in[threadIdx.x];
}
CASE(wide_if_both_aligned, TIGHT) {
    launch(wide_if_both_aligned, 1, pick(1, 200), unaligned(1), unaligned(2));
}

KERNEL peel_each_row(char *rows, int pitch) {
    char *row = rows + blockIdx.x * pitch;
    if (threadIdx.x < ((unsigned)(size_t)row & 15))
        row[threadIdx.x] = 0;
}
CASE(peel_each_row, BOUNDED) {
    launch(peel_each_row, pick(1, 4), 16, unaligned(1), pick(16, 100));
}

KERNEL round_up(char *scratch) {
    ((char *)(((size_t)scratch + 127) & ~(size_t)127))[threadIdx.x] = 0;
}
CASE(round_up, TIGHT) {
    launch(round_up, 1, pick(1, 200), unaligned(3));
}

KERNEL containing_words(char *bytes) {
    atomicAdd((int *)((size_t)(bytes + threadIdx.x) & ~(size_t)3), 1);
}
CASE(containing_words, TIGHT) {
    launch(containing_words, 1, pick(1, 200), unaligned(1));
}

KERNEL last_of_line(char *line) {
    *(char *)((size_t)line | 63) = 0;
}
CASE(last_of_line, TIGHT) {
    launch(last_of_line, 1, 1, unaligned(5));
}

KERNEL choose_by_argument(int *even, int *odd, int step) {
    (step & 1 ? odd : even)[threadIdx.x] = 0;
}
CASE(choose_by_argument, TIGHT) {
    launch(choose_by_argument, 1, pick(1, 200), buffer, buffer, pick(0, 9));
}

KERNEL choose_by_data(int *even, int *odd, const int *steps) {
    (steps[threadIdx.x] & 1 ? odd : even)[threadIdx.x] = 0;
}
CASE(choose_by_data, OPEN) {
    launch(choose_by_data, 1, pick(1, 200), buffer, buffer, buffer);
}

KERNEL up_to_own_end(int *begin, int n) {
    for (int *at = begin + threadIdx.x; at < begin + n; at += blockDim.x)
        *at = 0;
}
CASE(up_to_own_end, TIGHT) {
    launch(up_to_own_end, 1, 32, buffer, pick(0, 500));
}

KERNEL pinned_up_to_end(int *begin, const int *end) {
    for (int *at = begin + threadIdx.x; at < end; at += blockDim.x)
        *at = 0;
}
CASE(pinned_up_to_end, TIGHT) {
    int *begin = buffer;
    launch(pinned_up_to_end, 1, 32, begin, begin + pick(0, 500));
}

KERNEL pinned_count_between(int *out, const int *begin, const int *end) {
    if (threadIdx.x < end - begin)
        out[threadIdx.x] = begin[threadIdx.x];
}
CASE(pinned_count_between, TIGHT) {
    int *begin = buffer;
    launch(pinned_count_between, 1, 128, buffer, begin, begin + pick(0, 200));
}

KERNEL pinned_unless_in_place(int *out, const int *in) {
    if (out != in)
        out[threadIdx.x] = in[threadIdx.x];
}
CASE(pinned_unless_in_place, TIGHT) {
    int *in = buffer;
    launch(pinned_unless_in_place, 1, pick(1, 200), pick(0, 1) ? in : static_cast<int *>(buffer), in);
}

KERNEL pinned_lower_of_two(int *a, int *b) {
    (a < b ? a : b)[threadIdx.x] = 0;
}
CASE(pinned_lower_of_two, TIGHT) {
    int *a = buffer;
    launch(pinned_lower_of_two, 1, pick(1, 200), a, a + pick(-9, 9));
}

KERNEL pinned_lock_by_address(int *locks, const int *object) {
    atomicAdd(&locks[((size_t)object >> 8) % 61], 1);
}
CASE(pinned_lock_by_address, TIGHT) {
    launch(pinned_lock_by_address, 1, 1, buffer, buffer);
}

struct __attribute__((packed)) packed_view {
    int count;
    int *items;
};
KERNEL pinned_in_packed_struct(packed_view view) {
    if (threadIdx.x < view.count)
        view.items[threadIdx.x] = 0;
}
CASE_EXPECTING(pinned_in_packed_struct, BOUNDED, TIGHT) {
    launch(pinned_in_packed_struct, 1, 64, packed_view{pick(0, 80), buffer});
}
