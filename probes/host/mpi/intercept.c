// Runs one MPI call of the target's, as its row in calls.c describes it.
#include "host/mpi/requests.h"
#include "runtime/loaded.h"

enum { MPI_SUCCEEDED = 0, MPI_UNAVAILABLE = 15 }; // the second is an error class in both interfaces

typedef int mpi_function(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word,
                         mpi_word, mpi_word, mpi_word);

// A library or a profiler makes calls of its own while it serves the target's.
static SHIM_THREAD_LOCAL bool inside;

static int run(mpi_function *real, const mpi_word *a) {
    return real(a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

// An error handler may leave by an exception, and `inside` then stays set: that loses checks, but invents none.
static int run_alone(mpi_function *real, const mpi_word *arguments) {
    inside = true;
    int result = run(real, arguments);
    inside = false;
    return result;
}

static int move_data(const struct mpi_call *call, mpi_function *real, const mpi_word *arguments) {
    struct touches touches = {0};
    struct tokens tokens = {0};
    touches_collect(&touches, call, arguments);
    if (call->lifetime != DEFINES_REQUEST)
        tokens = accesses_begin(call->name, &touches);
    int result = run_alone(real, arguments);
    if (call->lifetime == BLOCKS || result != MPI_SUCCEEDED || !touches.count)
        accesses_end(call->name, tokens);
    else if (call->lifetime == BEGINS_REQUEST)
        request_begin(mpi_handle_at(arguments[call->request], 0), tokens);
    else
        request_define(mpi_handle_at(arguments[call->request], 0), &touches);
    ARRAY_FREE(touches);
    return result;
}

static size_t count_requests(const struct mpi_call *call, const mpi_word *arguments) {
    int count = call->request_count ? (int)arguments[call->request_count] : 1;
    return count > 0 && arguments[call->request] ? (size_t)count : 0;
}

static int start_requests(const struct mpi_call *call, mpi_function *real, const mpi_word *arguments) {
    for (size_t i = 0; i < count_requests(call, arguments); i++)
        request_start(call->name, mpi_handle_at(arguments[call->request], i));
    return run_alone(real, arguments);
}

static int complete_requests(const struct mpi_call *call, mpi_function *real, const mpi_word *arguments) {
    size_t count = count_requests(call, arguments);
    mpi_word *before = alloc_resize(NULL, count * sizeof *before);
    for (size_t i = 0; i < count; i++)
        before[i] = mpi_handle_at(arguments[call->request], i);
    int result = run_alone(real, arguments);
    for (size_t i = 0; i < count; i++)
        if (mpi_handle_at(arguments[call->request], i) != before[i])
            request_end(call->name, before[i]);
    free(before);
    return result;
}

static int report_request(const struct mpi_call *call, mpi_function *real, const mpi_word *arguments) {
    int result = run_alone(real, arguments);
    mpi_word handle = arguments[call->request];
    if (result == MPI_SUCCEEDED && *(const int *)arguments[call->flag])
        request_end(call->name, mpi_abi()->handle_size == sizeof(int) ? (unsigned)handle : handle);
    return result;
}

int mpi_intercept(const struct mpi_call *call, const char *symbol, void *_Atomic *cached, const mpi_word *arguments) {
    mpi_function *real = *cached;
    if (!real) {
        real = loaded_find_original(symbol);
        *cached = real;
    }
    if (!real)
        return MPI_UNAVAILABLE;
    if (inside || !streamsan_active())
        return run(real, arguments);
    if (call->sides[0].flow)
        return move_data(call, real, arguments);
    if (!requests_exist())
        return run_alone(real, arguments);
    return call->lifetime == STARTS_REQUESTS      ? start_requests(call, real, arguments)
           : call->lifetime == COMPLETES_REQUESTS ? complete_requests(call, real, arguments)
                                                  : report_request(call, real, arguments);
}
