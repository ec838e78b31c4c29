// Two and three dimensions: stencils, transposes and products.

KERNEL fill_pitched(char *base, size_t pitch, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        reinterpret_cast<float *>(base + y * pitch)[x] = 1;
}
CASE(fill_pitched, TIGHT) {
    int width = pick(1, 128), height = pick(1, 70);
    launch(fill_pitched, dim3(covering(width, 16), covering(height, 8)), dim3(16, 8), buffer, 512, width, height);
}

KERNEL five_point_stencil(float *out, const float *in, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * width + x;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        out[i] = in[i - 1] + in[i + 1] + in[i - width] + in[i + width] - 4 * in[i];
}
CASE(five_point_stencil, TIGHT) {
    int width = pick(1, 90), height = pick(1, 90);
    launch(five_point_stencil, dim3(covering(width, 16), covering(height, 16)), dim3(16, 16), buffer, buffer, width,
           height);
}

KERNEL seven_point_stencil(double *out, const double *in, int nx, int ny, int nz) {
    int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y * blockDim.y + threadIdx.y + 1;
    int z = blockIdx.z * blockDim.z + threadIdx.z + 1, i = (z * ny + y) * nx + x;
    if (x < nx - 1 && y < ny - 1 && z < nz - 1)
        out[i] = in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - nx * ny] + in[i + nx * ny];
}
CASE(seven_point_stencil, TIGHT) {
    int nx = pick(3, 25), ny = pick(3, 25), nz = pick(3, 25);
    launch(seven_point_stencil, dim3(covering(nx, 8), covering(ny, 4), covering(nz, 4)), dim3(8, 4, 4), buffer, buffer,
           nx, ny, nz);
}

KERNEL stencil_with_halo(int *out, const int *in) {
    __shared__ int window[64 + 6];
    int i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
    window[threadIdx.x + 3] = in[i];
    if (threadIdx.x < 3) {
        window[threadIdx.x] = in[i - 3];
        window[threadIdx.x + 67] = in[i + 64];
    }
    __syncthreads();
    for (int k = 0; k < 7; k++)
        sum += window[threadIdx.x + k];
    out[i] = sum;
}
CASE(stencil_with_halo, TIGHT) {
    launch(stencil_with_halo, pick(1, 30), 64, buffer, buffer);
}

KERNEL clamped_blur(unsigned char *out, const unsigned char *in, int width, int height, int pitch) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, sum = 0;
    if (x >= width || y >= height)
        return;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += in[min(max(y + dy, 0), height - 1) * pitch + min(max(x + dx, 0), width - 1)];
    out[y * pitch + x] = sum / 9;
}
CASE(clamped_blur, TIGHT) {
    int width = pick(1, 60), height = pick(1, 60);
    launch(clamped_blur, dim3(covering(width, 8), covering(height, 8)), dim3(8, 8), buffer, buffer, width, height, 64);
}

KERNEL periodic_neighbours(char *next, const char *cells, int side) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x < side)
        next[y * side + x] = cells[(y + side - 1) % side * side + (x + 1) % side];
}
CASE(periodic_neighbours, TIGHT) {
    int side = pick(1, 90);
    launch(periodic_neighbours, dim3(covering(side, 32), side), 32, buffer, buffer, side);
}

KERNEL downsample(float *out, const float *in, int width, int pitch) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x < width)
        out[y * width + x] = in[2 * y * pitch + 2 * x];
}
CASE(downsample, TIGHT) {
    launch(downsample, dim3(2, pick(1, 30)), 32, buffer, buffer, pick(1, 64), pick(128, 140));
}

KERNEL tiled_transpose(float *out, const float *in, int width, int height) {
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < width && y + j < height)
            tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * width + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x;
    y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < height && y + j < width)
            out[(y + j) * 128 + x] = tile[threadIdx.x][threadIdx.y + j];
}
CASE(tiled_transpose, TIGHT) {
    int width = pick(1, 128), height = pick(1, 128);
    launch(tiled_transpose, dim3(covering(width, 32), covering(height, 32)), dim3(32, 8), buffer, buffer, width,
           height);
}

KERNEL naive_product(float *c, const float *a, const float *b, int m, int n, int depth) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || column >= n)
        return;
    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[row * 64 + k] * b[k * n + column];
    c[row * 64 + column] = sum;
}
CASE(naive_product, TIGHT) {
    int m = pick(1, 40), n = pick(1, 40);
    launch(naive_product, dim3(covering(n, 8), covering(m, 8)), dim3(8, 8), buffer, buffer, buffer, m, n, pick(0, 50));
}

KERNEL tiled_product(float *c, const float *a, const float *b, int m, int n, int depth) {
    __shared__ float a_tile[8][8], b_tile[8][8];
    int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 8 + ty, column = blockIdx.x * 8 + tx;
    float sum = 0;
    for (int tile = 0; tile < (depth + 7) / 8; tile++) {
        a_tile[ty][tx] = row < m && tile * 8 + tx < depth ? a[row * depth + tile * 8 + tx] : 0;
        b_tile[ty][tx] = column < n && tile * 8 + ty < depth ? b[(tile * 8 + ty) * 64 + column] : 0;
        __syncthreads();
        for (int k = 0; k < 8; k++)
            sum += a_tile[ty][k] * b_tile[k][tx];
        __syncthreads();
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}
CASE(tiled_product, TIGHT) {
    int m = pick(1, 40), n = pick(1, 40);
    launch(tiled_product, dim3(covering(n, 8), covering(m, 8)), dim3(8, 8), buffer, buffer, buffer, m, n, pick(1, 70));
}

KERNEL register_tiled_product(float *c, const float *a, const float *b, int side) {
    __shared__ float a_tile[16][4], b_tile[4][16];
    float sums[4] = {};
    int column = threadIdx.x % 16, row = threadIdx.x / 16;
    a += blockIdx.y * 16 * side;
    b += blockIdx.x * 16;
    for (int k = 0; k < side; k += 4, a += 4, b += 4 * side) {
        a_tile[threadIdx.x / 4][threadIdx.x % 4] = a[threadIdx.x / 4 * side + threadIdx.x % 4];
        b_tile[row][column] = b[row * side + column];
        __syncthreads();
        for (int inner = 0; inner < 4; inner++)
            for (int i = 0; i < 4; i++)
                sums[i] += a_tile[row * 4 + i][inner] * b_tile[inner][column];
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        c[(blockIdx.y * 16 + row * 4 + i) * side + blockIdx.x * 16 + column] = sums[i];
}
CASE(register_tiled_product, TIGHT) {
    int tiles = pick(1, 4);
    launch(register_tiled_product, dim3(tiles, pick(1, tiles)), 64, buffer, buffer, buffer, 16 * tiles);
}

KERNEL grid_stride_in_2d(int *image, int width, int height, int pitch) {
    for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < height; y += gridDim.y * blockDim.y)
        for (int x = blockIdx.x * blockDim.x + threadIdx.x; x < width; x += gridDim.x * blockDim.x)
            image[y * pitch + x] = 0;
}
CASE(grid_stride_in_2d, TIGHT) {
    launch(grid_stride_in_2d, dim3(pick(1, 3), pick(1, 3)), dim3(8, 4), buffer, pick(1, 150), pick(1, 150), 160);
}

KERNEL flattened_ids(int *out, int n) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int i = (block * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = i;
}
CASE(flattened_ids, TIGHT) {
    launch(flattened_ids, dim3(pick(1, 5), 3, pick(1, 4)), dim3(pick(1, 9), 5), buffer, pick(1, 1500));
}

KERNEL pack_face(float *packed, const float *volume, int nx, int ny, int x) {
    int y = threadIdx.x, z = blockIdx.x;
    packed[z * blockDim.x + y] = volume[(z * ny + y + 1) * nx + x];
}
CASE(pack_face, TIGHT) {
    int ny = pick(3, 30);
    launch(pack_face, pick(1, 20), ny - 2, buffer, buffer, pick(4, 30), ny, pick(0, 3));
}
