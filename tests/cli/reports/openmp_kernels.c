// A library without lines, which leaves its reading to a worker.
int read_on_worker(const volatile char *bytes);

int read_on_worker(const volatile char *bytes) {
    int sum = 0;
#pragma omp parallel for num_threads(2) schedule(static) reduction(+ : sum)
    for (int thread = 0; thread < 2; thread++)
        sum += thread ? *bytes : 0;
    return sum;
}
