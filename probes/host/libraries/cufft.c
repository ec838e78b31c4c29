// The rows of cuFFT. A plan cannot be asked for its layout or stream, so they are noted as it is made.
#include "host/libraries/handles.h"

// clang-format off
#define VOCABULARY(X)                                                                                               \
    X(plan, INT) X(created, WORD) X(nx, INT) X(ny, INT) X(nz, INT) X(rank, INT) X(n, WORD) X(batch, SIZE)           \
    X(type, INT) X(inputType, INT) X(outputType, INT) X(inembed, WORD) X(istride, SIZE) X(idist, SIZE)              \
    X(onembed, WORD) X(ostride, SIZE) X(odist, SIZE) X(stream, WORD) X(workArea, WORD) X(input, WORD) X(output, WORD)
// clang-format on

struct arguments {
    VOCABULARY(AS_MEMBER)
};

enum { CUFFT_R2C = 0x2a, CUFFT_C2R = 0x2c, CUFFT_D2Z = 0x6a, CUFFT_Z2D = 0x6c, CUFFT_Z2Z = 0x69 };
enum { GET_SIZE };
enum { RANK_MAX = 3, HAS_DATA_TYPES = 1 };

struct side {
    int64_t bits;
    int64_t embed[RANK_MAX], stride, distance; // of the advanced layout
};

struct plan {
    bool is_made, is_advanced;
    bool is_opaque; // it has callbacks, which may touch anything, or several GPUs
    int64_t rank, n[RANK_MAX], batch, stream;
    struct side input, output;
    struct allocated work_area;
};

static struct plan *plan_of(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    return HANDLE_STATE(struct plan, invocation, a->created ? *(const int *)a->created : a->plan);
}

static void read_sizes(const struct invocation *invocation, int64_t array, int64_t rank, int64_t sizes[RANK_MAX]) {
    for (int64_t i = 0; array && i < rank; i++)
        sizes[i] = invocation->function->wide ? ((const long long *)array)[i] : ((const int *)array)[i];
}

static void read_types(const struct invocation *invocation, struct plan *plan) {
    const struct arguments *a = invocation->arguments;
    int64_t complex_bits = a->type == CUFFT_D2Z || a->type == CUFFT_Z2D || a->type == CUFFT_Z2Z ? 128 : 64;
    plan->input.bits = complex_bits / (a->type == CUFFT_R2C || a->type == CUFFT_D2Z ? 2 : 1);
    plan->output.bits = complex_bits / (a->type == CUFFT_C2R || a->type == CUFFT_Z2D ? 2 : 1);
    if (row_has(invocation, HAS_DATA_TYPES)) {
        plan->input.bits = data_type_bits(a->inputType);
        plan->output.bits = data_type_bits(a->outputType);
    }
}

// Of the memory that the library takes while it plans, the work area is known by its size.
static void find_work_area(struct invocation *invocation, struct plan *plan) {
    const struct arguments *a = invocation->arguments;
    size_t size = 0;
    (void)ASK(invocation, GET_SIZE, a->created ? *(const int *)a->created : a->plan, &size);
    plan->work_area.size = size;
    for (size_t i = 0; i < invocation->allocation_count; i++)
        if (invocation->allocations[i].size == size)
            plan->work_area = invocation->allocations[i];
}

static void note_plan(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    struct plan *plan = plan_of(invocation);
    *plan = (struct plan){.is_advanced = a->inembed && a->onembed,
                          .is_opaque = !a->created && plan->is_opaque,
                          .rank = a->n ? a->rank : 1 + (a->ny != 0) + (a->nz != 0),
                          .n = {a->nx, a->ny, a->nz},
                          .batch = a->batch ? a->batch : 1,
                          .stream = a->created ? 0 : plan->stream,
                          .input = {.stride = a->istride, .distance = a->idist},
                          .output = {.stride = a->ostride, .distance = a->odist}};
    // With only one of the two embeddings, the documentation does not say which layout holds.
    plan->is_made = plan->rank >= 1 && plan->rank <= RANK_MAX && !a->inembed == !a->onembed;
    if (!plan->is_made)
        return;
    read_sizes(invocation, a->n, plan->rank, plan->n);
    read_sizes(invocation, a->inembed, plan->rank, plan->input.embed);
    read_sizes(invocation, a->onembed, plan->rank, plan->output.embed);
    read_types(invocation, plan);
    find_work_area(invocation, plan);
}

static void note_stream(struct invocation *invocation) {
    plan_of(invocation)->stream = ((const struct arguments *)invocation->arguments)->stream;
}

static void note_work_area(struct invocation *invocation) {
    plan_of(invocation)->work_area.address = (uint64_t)((const struct arguments *)invocation->arguments)->workArea;
}

static void note_opaque(struct invocation *invocation) {
    plan_of(invocation)->is_opaque = true;
}

static void forget(struct invocation *invocation) {
    free(handle_remove(invocation, ((const struct arguments *)invocation->arguments)->plan));
}

// The spectrum of real data holds half of the last dimension. In place, the real rows are padded to its size.
static struct tensor tensor_of(const struct plan *plan, const struct side *side, int64_t address, bool in_place) {
    const struct side *other = side == &plan->input ? &plan->output : &plan->input;
    int64_t last = plan->rank - 1, half = plan->n[last] / 2 + 1, stride = plan->is_advanced ? side->stride : 1;
    struct tensor tensor = {(uint64_t)address, (unsigned)side->bits, .rank = (unsigned)plan->rank + 1};
    for (int64_t axis = last; axis >= 0; axis--) {
        int64_t size = axis == last && side->bits > other->bits ? half : plan->n[axis];
        tensor.axes[axis] = (struct tensor_axis){size, stride};
        stride *= plan->is_advanced                                      ? side->embed[axis]
                  : axis == last && in_place && side->bits < other->bits ? 2 * half
                                                                         : size;
    }
    tensor.axes[plan->rank] = (struct tensor_axis){plan->batch, plan->is_advanced ? side->distance : stride};
    return tensor;
}

// A transform to real data may use its input as scratch memory.
static void describe(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    const struct plan *plan = handle_find(invocation, a->plan);
    if (!plan || !plan->is_made || plan->is_opaque) {
        give_up(invocation);
        return;
    }
    set_stream(invocation, plan->stream);
    struct tensor input = tensor_of(plan, &plan->input, a->input, a->input == a->output);
    struct tensor output = tensor_of(plan, &plan->output, a->output, a->input == a->output);
    add_tensor(invocation, "the output", WRITES, &output);
    add_tensor(invocation, "the input", READS, &input);
    if (plan->input.bits > plan->output.bits)
        add_tensor(invocation, "the input", MAY_WRITE, &input);
    add_workspace(invocation, "the work area", ASKED_FOR, (int64_t)plan->work_area.address,
                  (int64_t)plan->work_area.size);
}

#define MANY "rank n inembed istride idist onembed ostride odist type batch"

static const struct row rows[] = {
    ROW("cufftPlan1d", "created nx type batch", .note = note_plan),
    ROW("cufftPlan2d", "created nx ny type", .note = note_plan),
    ROW("cufftPlan3d", "created nx ny nz type", .note = note_plan),
    ROW("cufftPlanMany", "created " MANY, .note = note_plan),
    ROW("cufftMakePlan1d", "plan nx type batch _", .note = note_plan),
    ROW("cufftMakePlan2d", "plan nx ny type _", .note = note_plan),
    ROW("cufftMakePlan3d", "plan nx ny nz type _", .note = note_plan),
    ROW("cufftMakePlanMany", "plan " MANY " _", .note = note_plan),
    ROW("cufftMakePlanMany64", "plan " MANY " _", NULL, ROW_WIDE, note_plan),
    ROW("cufftXtMakePlanMany", "plan rank n inembed istride idist inputType onembed ostride odist outputType batch _ _",
        NULL, ROW_WIDE | HAS_DATA_TYPES, note_plan),
    ROW("cufftSetStream", "plan stream", .note = note_stream),
    ROW("cufftSetWorkArea", "plan workArea", .note = note_work_area),
    ROW("cufftXtSetGPUs", "plan _ _", .note = note_opaque),
    ROW("cufftXtSetCallback", "plan _ _ _", .note = note_opaque),
    ROW("{cufftXtSetJITCallback,__cufftXtSetJITCallback_12_7}", "plan _ _ _ _ _", .note = note_opaque),
    ROW("cufftDestroy", "plan", forget),
    ROW("cufft{ExecC2C,ExecZ2Z,XtExec}", "plan input output _", describe),
    ROW("cufftExec{R2C,C2R,D2Z,Z2D}", "plan input output", describe),
    {0},
};

static const struct parameter vocabulary[] = {VOCABULARY(AS_PARAMETER){0}};
static const char *const queries[] = {[GET_SIZE] = "cufftGetSize", NULL};

const struct library cufft_library = {.file = "libcufft[.-]*", vocabulary, rows, queries};
