// Kernels without loops: guards, index arithmetic, structs, lambdas and calls.

KERNEL saxpy(float *y, const float *x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}
CASE(saxpy, TIGHT) {
    int n = pick(1, 5000), block = pick(1, 300);
    launch(saxpy, covering(n, block) + pick(0, 2), block, buffer, buffer, 2, n);
}

KERNEL fill_chunk(char *bytes, size_t offset, size_t n, const int *never_used) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    bytes[offset + i] = never_used != nullptr;
}
CASE(fill_chunk, TIGHT) {
    launch(fill_chunk, pick(1, 9), 128, buffer, pick(0, 9999), pick(0, 1000), buffer);
}

KERNEL reverse_copy(double *out, const double *in, int n) {
    int i = blockIdx.x * 64 + threadIdx.x;
    if (i < n)
        out[n - 1 - i] = in[-i];
}
CASE(reverse_copy, TIGHT) {
    launch(reverse_copy, pick(1, 20), 64, buffer, buffer, pick(-5, 1200));
}

KERNEL strided_copy(short *out, const short *in, int out_stride, int in_stride, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[(int)i * out_stride] = in[(int)i * in_stride];
}
CASE(strided_copy, TIGHT) {
    launch(strided_copy, 5, 96, buffer, buffer, pick(-9, 9), pick(-9, 9), pick(1, 500));
}

KERNEL vector_copy_with_tail(float *out, const float *in, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n / 4)
        reinterpret_cast<float4 *>(out)[i] = reinterpret_cast<const float4 *>(in)[i];
    if (i < n % 4)
        out[n - 1 - i] = in[n - 1 - i];
}
CASE(vector_copy_with_tail, TIGHT) {
    int n = pick(4, 9000);
    launch(vector_copy_with_tail, covering(n, 512), 128, buffer, buffer, n);
}

struct particle {
    float position[3], velocity[3];
    int kind;
};
KERNEL drift(particle *particles, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        particles[i].position[1] += particles[i].velocity[1];
}
CASE(drift, TIGHT) {
    launch(drift, 4, 100, buffer, pick(1, 450));
}

struct view {
    char tag;
    float *data;
    short rows;
    int pitch;
    __device__ float &at(int row, int column) const {
        return data[row * pitch + column];
    }
};
KERNEL copy_view(bool flip, view to, view from) {
    if ((int)blockIdx.x < from.rows)
        to.at(flip ? from.rows - 1 - blockIdx.x : blockIdx.x, threadIdx.x) = from.at(blockIdx.x, threadIdx.x);
}
CASE(copy_view, TIGHT) {
    launch(copy_view, 30, pick(1, 50), pick(0, 1), view{0, buffer, 0, pick(40, 70)},
           view{0, buffer, (short)pick(1, 40), pick(40, 70)});
}

template <class Body> __device__ void for_each_index(int n, Body body) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        body(i);
}
KERNEL through_lambdas(int *out, const int *in, int shift, int n) {
    auto source = [=](int i) { return in[i + shift]; };
    for_each_index(n, [&](int i) { out[2 * i] = source(i); });
}
CASE(through_lambdas, TIGHT) {
    launch(through_lambdas, 3, 70, buffer, buffer, pick(-20, 20), pick(1, 250));
}

__device__ __noinline__ float *row_of(float *matrix, int pitch, int row) {
    return row < 0 ? matrix : matrix + row * pitch;
}
__device__ __noinline__ void split_id(int *row, int *column) {
    *row = blockIdx.x;
    *column = threadIdx.x;
}
KERNEL through_calls(float *out, float *in, int pitch) {
    int row, column;
    split_id(&row, &column);
    row_of(out, pitch, row)[column] = row_of(in, pitch, row - 1)[column];
}
CASE(through_calls, TIGHT) {
    launch(through_calls, pick(1, 30), pick(1, 64), buffer, buffer, pick(50, 80));
}

KERNEL optional_operands(float *out, const float *bias, const float *even, const float *odd, float beta, int turn) {
    float value = (turn & 1 ? odd : even)[threadIdx.x];
    if (bias)
        value += bias[blockIdx.x];
    if (beta != 0)
        value += beta * out[threadIdx.x];
    out[threadIdx.x] = value;
}
CASE(optional_operands, TIGHT) {
    launch(optional_operands, 3, 40, buffer, pick(0, 1) ? (float *)buffer : nullptr, buffer, buffer, pick(0, 1),
           pick(0, 9));
}

KERNEL add_row_bias(float *out, const float *bias, const float *scale, int width, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = bias[i % width] * scale[i / width];
}
CASE(add_row_bias, TIGHT) {
    int n = pick(1, 9000);
    launch(add_row_bias, covering(n, 256), 256, buffer, buffer, buffer, pick(1, 300), n);
}

KERNEL split_channels(unsigned char *planes, const unsigned char *pixels, int plane_size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 3 * plane_size)
        planes[i % 3 * (plane_size + 16) + i / 3] = pixels[i];
}
CASE(split_channels, TIGHT) {
    int size = pick(1, 3000);
    launch(split_channels, covering(3 * size, 128), 128, buffer, buffer, size);
}

struct alignas(4) pixel {
    unsigned char red, green, blue, alpha;
};

// One word is loaded, of which no instruction shows a byte to be unused.
KERNEL brightness(int *out, const pixel *pixels, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = pixels[i].red + pixels[i].green + pixels[i].blue;
}
CASE(brightness, TIGHT) {
    int n = pick(1, 3000);
    launch(brightness, covering(n, 128), 128, buffer, buffer, n);
}

KERNEL days_and_weeks(int *days, int *rows, int width, int n) {
    int i = blockIdx.x * 128 + threadIdx.x;
    if (i < n)
        days[i / 7 * 8 + i % 7] = rows[i / width * 200 + i % width];
}
CASE(days_and_weeks, TIGHT) {
    int n = pick(1, 20000);
    launch(days_and_weeks, covering(n, 128), 128, buffer, buffer, pick(50, 200), n);
}

KERNEL pad_images(float *out, const float *in, size_t height, size_t width, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    size_t x = i % width, y = i / width % height, image = i / width / height;
    out[(image * (height + 2) + y + 1) * (width + 2) + x + 1] = in[i];
}
CASE(pad_images, TIGHT) {
    int height = pick(1, 30), width = pick(1, 30), n = height * width * pick(1, 7);
    launch(pad_images, covering(n, 64), 64, buffer, buffer, height, width, n);
}

KERNEL rotate_ring(int *out, const int *in, int by, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n / 2)
        out[i] = in[(i + by) % n];
}
CASE(rotate_ring, TIGHT) {
    launch(rotate_ring, 8, 64, buffer, buffer, pick(0, 2000), pick(2, 1000));
}

KERNEL wrapping_index(int *out, unsigned base) {
    out[(int)(base + threadIdx.x)] = 1;
    out[1000 + (unsigned char)(threadIdx.x + 200)] = 2;
    out[2000 + (signed char)(threadIdx.x + 100)] = 3;
}
CASE(wrapping_index, TIGHT) {
    launch(wrapping_index, 1, pick(1, 200), buffer, 0U - pick(0, 100));
}

KERNEL butterfly(float *values, int distance) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, partner = i ^ distance;
    if (partner > i)
        values[i] += values[partner];
}
CASE(butterfly, TIGHT) {
    launch(butterfly, pick(1, 6), 128, buffer, 1 << pick(0, 8));
}

KERNEL by_role(int *a, int *b, int *c) {
    switch (threadIdx.x / 32) {
    case 0:
        a[threadIdx.x] = 1;
        break;
    case 1:
    case 4:
        b[threadIdx.x] = 1;
        break;
    case 2:
        a[threadIdx.x + 500] = b[0];
        [[fallthrough]];
    default:
        c[blockIdx.x] = 1;
    }
}
CASE(by_role, TIGHT) {
    launch(by_role, pick(1, 4), pick(1, 256), buffer, buffer, buffer);
}

struct tensor_list {
    float *tensors[4];
    int sizes[4];
};
KERNEL scale_tensors(tensor_list list) {
    if ((int)threadIdx.x < list.sizes[blockIdx.x])
        list.tensors[blockIdx.x][threadIdx.x] *= 2;
}
CASE(scale_tensors, TIGHT) {
    launch(scale_tensors, pick(1, 4), 64, tensor_list{{buffer, buffer, buffer, buffer}, {pick(0, 80), 5, 64, 33}});
}

KERNEL store_on_each_path(int *out, const int *in) {
    int value = in[threadIdx.x];
    if (value < 10)
        out[threadIdx.x] = 0;
    else if (value < 50)
        out[threadIdx.x] = 1000 / value;
    else
        out[threadIdx.x] = 1;
}
CASE(store_on_each_path, TIGHT) {
    launch(store_on_each_path, 1, pick(1, 200), buffer, buffer);
}

KERNEL rectify(float *out, float *mask, const float *in) {
    float value = in[threadIdx.x];
    if (value > 0)
        value = value * value + 1;
    out[threadIdx.x] = value;
    mask[threadIdx.x] = value == 0;
}
CASE(rectify, TIGHT) {
    launch(rectify, 1, pick(1, 1024), buffer, buffer, buffer);
}
