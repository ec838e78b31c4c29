// Kernels whose pointers and indices take a long way to their addresses.

KERNEL pinned_unless_empty(int *out, const char *begin, const char *end, int least) {
    if (end - begin - least != 0)
        out[threadIdx.x] = 0;
}
CASE(pinned_unless_empty, TIGHT) {
    char *begin = buffer;
    launch(pinned_unless_empty, 1, 32, buffer, begin, begin + 256 * pick(0, 1), 0);
}

KERNEL pinned_distance_from_loaded(char *volatile *slot, char *out, const char *begin, const char *end) {
    *slot = out;
    (*slot)[end - begin] = 0;
}
CASE(pinned_distance_from_loaded, UNKNOWN) {
    char *begin = buffer;
    launch(pinned_distance_from_loaded, 1, 1, buffer, buffer, begin, begin + pick(0, 200));
}

KERNEL replace_in_local_table(int *usual, int *other, const int *choices, int last) {
    int *table[8];
    for (int i = 0; i < 8; i++)
        table[i] = usual + 64 * i;
    table[choices[threadIdx.x] & 7] = other;
    table[last][threadIdx.x] = 0;
}
CASE(replace_in_local_table, UNKNOWN) {
    launch(replace_in_local_table, 1, 64, buffer, buffer, buffer, pick(0, 7));
}

static __device__ __noinline__ void exchange(int **a, int **b) {
    int *first = *a;
    *a = *b;
    *b = first;
}
KERNEL exchange_by_call(int *front, int *back, int **spare, int in_place) {
    int *pair[2] = {front, back};
    exchange(in_place ? &pair[0] : spare, &pair[1]);
    pair[0][threadIdx.x] = 0;
}
CASE(exchange_by_call, UNKNOWN) {
    launch(exchange_by_call, 1, 32, buffer, buffer, buffer, 1);
}

KERNEL divide_64_bits(char *out, long long start, long long divisor) {
    long long i = start + threadIdx.x * 1000003LL;
    out[i / divisor % 4096] = 0;
    out[8192 + (unsigned long long)i % (unsigned long long)divisor % 4096] = 0;
}
CASE(divide_64_bits, OPEN) {
    launch(divide_64_bits, 1, pick(1, 64), buffer, pick(-9999, 9999) * (pick(0, 1) ? 1 : 987654321987LL),
           pick(1, 9999) * (pick(0, 1) ? -1 : 1234567LL));
}

KERNEL divide_16_bits(char *out, short start, short divisor, unsigned char scale, signed char shift) {
    short i = (short)(start + threadIdx.x * scale);
    out[i / divisor + shift] = 0;
    out[100000 + (unsigned short)i % 77 + (signed char)i * 128] = 0;
}
CASE(divide_16_bits, OPEN) {
    launch(divide_16_bits, 1, pick(1, 200), buffer, pick(-32768, 32767), pick(1, 99), pick(0, 255), pick(-128, 127));
}

KERNEL wrap_16_bits(char *out, short start, unsigned char scale, signed char shift) {
    short i = (short)(start + threadIdx.x * scale);
    out[i / 7 + shift] = 0;
    out[100000 + (unsigned short)i % 77 + (signed char)i * 128] = 0;
    out[200000 + max(i, (short)shift)] = 0;
}
CASE(wrap_16_bits, OPEN) {
    launch(wrap_16_bits, 1, pick(1, 200), buffer, pick(-32768, 32767), pick(0, 255), pick(-128, 127));
}

KERNEL high_products(char *out, long long a, long long b, int c) {
    long long i = a + (int)(threadIdx.x - 20) * (long long)c;
    out[(long long)((__int128)i * b >> 64) % 1000] = 0;
    out[4096 + (int)((unsigned __int128)(unsigned long long)i * (unsigned long long)b >> 117)] = 0;
    out[16384 + (int)((long long)(int)i * c >> 52)] = 0;
}
CASE(high_products, OPEN) {
    launch(high_products, 1, pick(1, 64), buffer, pick(-9999, 9999) * 87654321987653LL,
           pick(-9999, 9999) * 712345678912345LL, pick(-9999, 9999) * 200003);
}

KERNEL rotate_and_shift(char *out, unsigned long long bits, int distance) {
    unsigned word = (unsigned)bits + threadIdx.x * 0x1234567, by = (distance + threadIdx.x) & 31;
    out[(word << by | word >> (-by & 31)) >> 20] = 0;
    out[8192 + (bits << (threadIdx.x & 63) >> 53)] = 0;
    out[16384 + ((long long)bits >> (threadIdx.x & 63)) % 1024] = 0;
}
CASE(rotate_and_shift, OPEN) {
    launch(rotate_and_shift, 1, pick(1, 100), buffer, pick(1, 9999) * 0x9e3779b97f4a7c15, pick(0, 99));
}

KERNEL switch_by_thread(int *a, int *b, int first) {
    int i = threadIdx.x;
    switch ((first + i) % 9) {
    case 0:
        a[i] = 1;
        break;
    case 1:
        b[i] = a[i + 300];
        break;
    case 2:
        atomicAdd(&a[600 + i], i);
        break;
    case 3:
        b[900 - i] = 2;
        [[fallthrough]];
    case 4:
        a[1000 + 3 * i] = b[2000];
        break;
    case 6:
        return;
    case 7:
        a += 4096;
        break;
    }
    a[2000 + i] = 3;
}
CASE(switch_by_thread, BOUNDED) {
    launch(switch_by_thread, 1, pick(1, 100), buffer, buffer, pick(-20, 20));
}

KERNEL local_coordinates(char *out, int dimensions, int size, int chosen) {
    short narrow[6];
    int wide[6], rest = threadIdx.x;
    for (int i = 0; i < dimensions; i++) {
        wide[i] = rest % (size + i);
        narrow[i] = (short)rest;
        rest /= size + i;
    }
    out[wide[chosen % dimensions] * 300 + threadIdx.x] = (char)narrow[chosen % dimensions];
}
CASE(local_coordinates, OPEN) {
    launch(local_coordinates, 1, pick(1, 200), buffer, pick(1, 6), pick(1, 5), pick(0, 9));
}

KERNEL search_then_store(int *out, const int *keys, int *spill, int n) {
    int i = 0, *to = out + 512;
    for (; i < n && keys[threadIdx.x + i] > 8; i++)
        to = i == 3 ? spill : to;
    out[threadIdx.x] = i;
    to[threadIdx.x] = i;
}
CASE(search_then_store, OPEN) {
    launch(search_then_store, 1, pick(1, 100), buffer, buffer, buffer, pick(0, 12));
}
