// The rows of cuRAND's host API, which has no queries.
#include "host/libraries/handles.h"

#define VOCABULARY(X) X(generator, WORD) X(created, WORD) X(type, INT) X(stream, WORD) X(output, WORD) X(count, WORD)

struct arguments {
    VOCABULARY(AS_MEMBER)
};

enum { CURAND_RNG_QUASI_DEFAULT = 200 };

struct generator {
    int64_t stream;
    bool is_pseudorandom;
    struct allocated state; // the most memory that the library has taken for it at once
};

static void note_state(struct invocation *invocation, struct generator *generator) {
    for (size_t i = 0; i < invocation->allocation_count; i++)
        if (invocation->allocations[i].size >= generator->state.size)
            generator->state = invocation->allocations[i];
}

static void note_creation(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    struct generator *generator = HANDLE_STATE(struct generator, invocation, *(const int64_t *)a->created);
    *generator = (struct generator){.is_pseudorandom = a->type < CURAND_RNG_QUASI_DEFAULT};
    note_state(invocation, generator);
}

static void note_stream(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    HANDLE_STATE(struct generator, invocation, a->generator)->stream = a->stream;
}

static void note_use(struct invocation *invocation) {
    struct generator *generator = handle_find(invocation, ((const struct arguments *)invocation->arguments)->generator);
    if (generator)
        note_state(invocation, generator);
}

static void forget(struct invocation *invocation) {
    free(handle_remove(invocation, ((const struct arguments *)invocation->arguments)->generator));
}

// The row's detail is the size of a number. Nothing orders a generator's state when its stream is changed.
static void describe(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    const struct generator *generator = handle_find(invocation, a->generator);
    if (!generator) {
        give_up(invocation);
        return;
    }
    set_stream(invocation, generator->stream);
    add_array(invocation, "the output", WRITES, a->output, invocation->function->row->detail, a->count);
    if (generator->is_pseudorandom)
        add_workspace(invocation, "the generator state", ASKED_FOR, (int64_t)generator->state.address,
                      (int64_t)generator->state.size);
}

static const struct row rows[] = {
    ROW("curandCreateGenerator", "created type", .note = note_creation),
    ROW("curandDestroyGenerator", "generator", forget),
    ROW("curandSetStream", "generator stream", .note = note_stream),
    ROW("curandGenerateSeeds", "generator", describe, 0, note_use),
    ROW("curandGenerate{,Uniform,Normal,LogNormal,Poisson}", "generator output count", describe, 32, note_use),
    ROW("curandGenerate{PoissonMethod,Binomial}", "generator output count _", describe, 32, note_use),
    ROW("curandGenerateBinomialMethod", "generator output count _ _", describe, 32, note_use),
    ROW("curandGenerate{LongLong,UniformDouble,NormalDouble,LogNormalDouble}", "generator output count", describe, 64,
        note_use),
    {0},
};

static const struct parameter vocabulary[] = {VOCABULARY(AS_PARAMETER){0}};

const struct library curand_library = {.file = "libcurand[.-]*", vocabulary, rows, (const char *const[]){NULL}};
