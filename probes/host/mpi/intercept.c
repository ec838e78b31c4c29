// Runs one MPI call of the target's, as its row in calls.c describes it.
#include "host/mpi/requests.h"
#include "runtime/shim.h"

enum { MPI_SUCCEEDED = 0 };

// A call with fewer arguments ignores the rest.
typedef int mpi_original(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word,
                         mpi_word, mpi_word, mpi_word, mpi_word);

// A library makes calls of its own while it serves the target's.
static SHIM_THREAD_LOCAL bool inside;

// An error handler may leave by an exception, and `inside` then stays set: that loses checks, but invents none.
static int run(const struct mpi_function *function, const mpi_word *a) {
    bool was_inside = inside;
    inside = true;
    int result = ((mpi_original *)function->original)(a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                                      a[11], a[12], a[13]);
    inside = was_inside;
    return result;
}

static mpi_word request_at(const struct mpi_function *function, const mpi_word *arguments, size_t index) {
    const struct mpi_abi *abi = function->library.abi;
    const mpi_word *argument = &arguments[function->call->request];
    switch (function->call->request_form) {
    case REQUEST_IS_FILE:
        return *argument;
    case REQUEST_BY_VALUE:
        return abi->handle_size == sizeof(int) ? (unsigned)*argument : *argument;
    default:
        return mpi_handle_at(abi, *argument, index);
    }
}

static bool ignores_status(const struct mpi_function *function, const mpi_word *arguments) {
    return function->call->status && arguments[function->call->status] == function->library.abi->no_status;
}

static int64_t length_at(const struct mpi_function *function, const mpi_word *arguments, size_t index) {
    const struct mpi_abi *abi = function->library.abi;
    if (!function->call->status)
        return MPI_LENGTH_UNKNOWN;
    return abi->length_in((const char *)arguments[function->call->status] + index * abi->status_size);
}

static int run_blocking(const struct mpi_function *function, mpi_word *arguments, const struct touches *touches) {
    uint64_t status[MPI_STATUS_SIZE_MAX / sizeof(uint64_t)] = {0};
    struct tokens tokens = accesses_begin(function->name, touches);
    if (ignores_status(function, arguments))
        arguments[function->call->status] = (mpi_word)status;
    int result = run(function, arguments);
    accesses_end(function->name, &tokens,
                 result == MPI_SUCCEEDED ? length_at(function, arguments, 0) : MPI_LENGTH_UNKNOWN);
    return result;
}

static int begin_request(const struct mpi_function *function, const mpi_word *arguments,
                         const struct touches *touches) {
    struct tokens tokens = accesses_begin(function->name, touches);
    int result = run(function, arguments);
    if (result == MPI_SUCCEEDED)
        request_begin(request_at(function, arguments, 0), tokens);
    else
        accesses_end(function->name, &tokens, MPI_LENGTH_UNKNOWN);
    return result;
}

static int define_request(const struct mpi_function *function, const mpi_word *arguments, struct touches *touches) {
    int result = run(function, arguments);
    if (result == MPI_SUCCEEDED)
        request_define(request_at(function, arguments, 0), touches);
    return result;
}

static int move_data(const struct mpi_function *function, mpi_word *arguments) {
    enum lifetime lifetime = function->call->lifetime;
    struct touches touches = {0};
    touches_collect(&touches, function, arguments);
    int result = !touches.count               ? run(function, arguments)
                 : lifetime == BLOCKS         ? run_blocking(function, arguments, &touches)
                 : lifetime == BEGINS_REQUEST ? begin_request(function, arguments, &touches)
                                              : define_request(function, arguments, &touches);
    ARRAY_FREE(touches);
    return result;
}

static int count_requests(const struct mpi_call *call, const mpi_word *arguments) {
    int count = call->request_count ? (int)arguments[call->request_count] : 1;
    return count > 0 && arguments[call->request] ? count : 0;
}

static mpi_word *copy_requests(const struct mpi_function *function, const mpi_word *arguments, size_t count) {
    mpi_word *handles = alloc_resize(NULL, count * sizeof *handles);
    for (size_t i = 0; i < count; i++)
        handles[i] = request_at(function, arguments, i);
    return handles;
}

// Open MPI gives a request a new handle if its last message has yet to leave.
static int start_requests(const struct mpi_function *function, const mpi_word *arguments) {
    size_t count = (size_t)count_requests(function->call, arguments);
    mpi_word *handles = copy_requests(function, arguments, count);
    for (size_t i = 0; i < count; i++)
        request_start(function->name, handles[i]);
    int result = run(function, arguments);
    for (size_t i = 0; i < count; i++)
        if (request_at(function, arguments, i) != handles[i])
            request_rename(handles[i], request_at(function, arguments, i));
    free(handles);
    return result;
}

static int count_completed(const struct mpi_call *call, const mpi_word *arguments) {
    if (call->flag && !*(const int *)arguments[call->flag])
        return 0;
    return call->index_count ? *(const int *)arguments[call->index_count]
           : call->indices   ? 1
                             : count_requests(call, arguments);
}

// After a failure it is not known which are complete, and so all count as that.
static int complete_requests(const struct mpi_function *function, mpi_word *arguments) {
    const struct mpi_call *call = function->call;
    size_t count = (size_t)count_requests(call, arguments);
    mpi_word *handles = copy_requests(function, arguments, count);
    void *statuses = count && ignores_status(function, arguments) ? alloc_zeroed(count * MPI_STATUS_SIZE_MAX) : NULL;
    if (statuses)
        arguments[call->status] = (mpi_word)statuses;
    int result = run(function, arguments);
    bool failed = result != MPI_SUCCEEDED;
    for (int done = 0, all = failed ? (int)count : count_completed(call, arguments); done < all; done++) {
        size_t i = (size_t)(call->indices && !failed ? ((const int *)arguments[call->indices])[done] : done);
        if (i < count)
            request_end(function->name, handles[i], request_at(function, arguments, i) != handles[i],
                        failed ? MPI_LENGTH_UNKNOWN : length_at(function, arguments, (size_t)done));
    }
    free(statuses);
    free(handles);
    return result;
}

// A callback may complete the program's requests from inside another call.
int mpi_intercept(const struct mpi_function *function, mpi_word *arguments) {
    enum lifetime lifetime = function->call->lifetime;
    if (!streamsan_active() || (inside && lifetime != COMPLETES_REQUESTS))
        return run(function, arguments);
    if (function->call->sides[0].flow)
        return move_data(function, arguments);
    if (lifetime == BLOCKS || !requests_exist() || !function->library.abi)
        return run(function, arguments);
    return lifetime == STARTS_REQUESTS ? start_requests(function, arguments) : complete_requests(function, arguments);
}
