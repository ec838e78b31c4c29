// The rows of cuDNN's older calls, each of which takes its tensors with their descriptors.
#include "host/libraries/cudnn_tensors.h"

// A word such as y_in is that tensor where a backward pass reads it, and x_aux one that only some modes read.
// clang-format off
#define VOCABULARY(X)                                                                                                   \
    X(handle, WORD) X(convDesc, WORD) X(poolingDesc, WORD) X(rnnDesc, WORD) X(bnOps, INT)                               \
    X(xDesc, WORD) X(x, WORD) X(x_aux, WORD) X(image, WORD) X(dxDesc, WORD) X(dx, WORD) X(dx_some, WORD)                \
    X(yDesc, WORD) X(y, WORD) X(y_in, WORD) X(y_aux, WORD) X(dyDesc, WORD) X(dy, WORD) X(dy_aux, WORD)                                  \
    X(zDesc, WORD) X(z, WORD) X(z_aux, WORD) X(dz, WORD) X(wDesc, WORD) X(w, WORD) X(dw, WORD)                          \
    X(biasDesc, WORD) X(scale, WORD) X(bias, WORD) X(bias_aux, WORD) X(dscale, WORD) X(dbias, WORD)                     \
    X(mean, WORD) X(variance, WORD) X(runningMean, WORD) X(runningVariance, WORD) X(savedMean, WORD)                    \
    X(savedVariance, WORD) X(lengths, WORD) X(hDesc, WORD) X(hx, WORD) X(hy, WORD) X(dhy, WORD) X(dhx, WORD)            \
    X(cDesc, WORD) X(cx, WORD) X(cy, WORD) X(dcy, WORD) X(dcx, WORD) X(weightsSize, WORD) X(costs, WORD)                \
    X(workspace, WORD) X(workspaceSize, WORD) X(reserve, WORD) X(reserve_in, WORD) X(reserveSize, WORD)                 \
    X(states, WORD) X(statesSize, WORD)
// clang-format on

struct arguments {
    VOCABULARY(AS_MEMBER)
};

enum { STREAM, TENSOR, FILTER, CONVOLUTION, POOLING, SEQUENCES, RNN };
enum { CUDNN_TENSOR_NCHW_VECT_C = 2, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED = 1, CUDNN_LSTM = 2 };
enum { CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION = 2 };
enum { HAS_MORE = 1 }; // operands than the row gives

#define WORD(name) offsetof(struct arguments, name)

struct operand {
    const char *name;
    uint16_t data, descriptor;
    enum use use;
};

static const struct operand operands[] = {
    {"tensor x", WORD(x), WORD(xDesc), READS},
    {"tensor x", WORD(x_aux), WORD(xDesc), MAY_READ},
    {"tensor y", WORD(y), WORD(yDesc), WRITES},
    {"tensor y", WORD(y_in), WORD(yDesc), READS},
    {"tensor y", WORD(y_aux), WORD(yDesc), MAY_READ},
    {"tensor dy", WORD(dy), WORD(dyDesc), READS},
    {"tensor dy", WORD(dy_aux), WORD(dyDesc), MAY_READ},
    {"tensor dx", WORD(dx), WORD(dxDesc), WRITES},
    {"tensor dx", WORD(dx_some), WORD(dxDesc), MAY_WRITE},
    {"tensor z", WORD(z_aux), WORD(zDesc), MAY_READ},
    {"the scale", WORD(scale), WORD(biasDesc), READS},
    {"the bias", WORD(bias), WORD(biasDesc), READS},
    {"the bias", WORD(bias_aux), WORD(biasDesc), MAY_READ},
    {"the scale's gradient", WORD(dscale), WORD(biasDesc), WRITES},
    {"the bias's gradient", WORD(dbias), WORD(biasDesc), WRITES},
    {"the mean", WORD(mean), WORD(biasDesc), READS},
    {"the variance", WORD(variance), WORD(biasDesc), READS},
    {"the running mean", WORD(runningMean), WORD(biasDesc), WRITES},
    {"the running variance", WORD(runningVariance), WORD(biasDesc), WRITES},
    {"the saved mean", WORD(savedMean), WORD(biasDesc), WRITES},
    {"the saved variance", WORD(savedVariance), WORD(biasDesc), WRITES},
};

static const struct operand residuals[] = {
    {"tensor z", WORD(z), WORD(zDesc), READS},
    {"tensor dz", WORD(dz), WORD(zDesc), WRITES},
};

// The second half is for an LSTM alone.
static const struct operand rnn_states[] = {
    {"state hx", WORD(hx), WORD(hDesc), MAY_READ}, {"state hy", WORD(hy), WORD(hDesc), WRITES},
    {"state dhy", WORD(dhy), WORD(hDesc), READS},  {"state dhx", WORD(dhx), WORD(hDesc), WRITES},
    {"state cx", WORD(cx), WORD(cDesc), READS},    {"state cy", WORD(cy), WORD(cDesc), WRITES},
    {"state dcy", WORD(dcy), WORD(cDesc), READS},  {"state dcx", WORD(dcx), WORD(cDesc), WRITES},
};

static bool ask_tensor(struct invocation *invocation, int64_t descriptor, int64_t address, struct tensor *tensor) {
    int type, rank, sizes[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
    if (!descriptor || !ASK(invocation, TENSOR, descriptor, CUDNN_DIM_MAX, &type, &rank, sizes, strides))
        return false;
    *tensor =
        (struct tensor){(uint64_t)address, cudnn_type_bits(type), .rank = rank < CUDNN_DIM_MAX ? rank : CUDNN_DIM_MAX};
    for (unsigned i = 0; i < tensor->rank; i++)
        tensor->axes[i] = (struct tensor_axis){sizes[i], strides[i]};
    return true;
}

static void add_listed(struct invocation *invocation, const struct operand *list, size_t count) {
    const char *arguments = invocation->arguments;
    struct tensor tensor;
    int64_t asked = 0;
    for (const struct operand *operand = list; operand < list + count; operand++) {
        int64_t data = *(const int64_t *)(arguments + operand->data);
        int64_t descriptor = *(const int64_t *)(arguments + operand->descriptor);
        if (!data || !descriptor || (descriptor != asked && !ask_tensor(invocation, descriptor, data, &tensor)))
            continue;
        asked = descriptor;
        tensor.address = (uint64_t)data;
        add_tensor(invocation, operand->name, operand->use, &tensor);
    }
}

// A filter is packed, whatever its format.
static void add_filter(struct invocation *invocation, const struct arguments *a, struct window *window) {
    int type, format, rank, sizes[CUDNN_DIM_MAX];
    if (!a->wDesc || !ASK(invocation, FILTER, a->wDesc, CUDNN_DIM_MAX, &type, &format, &rank, sizes))
        return;
    int64_t count = 1;
    for (int i = 0; i < rank && i < CUDNN_DIM_MAX; i++) {
        count *= sizes[i];
        if (i >= FIRST_SPATIAL_AXIS)
            window->size[i - FIRST_SPATIAL_AXIS] = sizes[i];
    }
    int64_t bits = format == CUDNN_TENSOR_NCHW_VECT_C ? 0 : cudnn_type_bits(type);
    add_array(invocation, "filter w", READS, a->w, bits, count);
    add_array(invocation, "filter dw", WRITES, a->dw, bits, count);
}

static void add_image(struct invocation *invocation, const struct arguments *a, struct window *window) {
    enum { SPATIAL_MAX = CUDNN_DIM_MAX - FIRST_SPATIAL_AXIS };
    int rank = 0, ignored[2], sizes[SPATIAL_MAX], paddings[SPATIAL_MAX], strides[SPATIAL_MAX],
        dilations[SPATIAL_MAX] = {0};
    struct tensor image, output;
    if (!a->image || !ask_tensor(invocation, a->xDesc, a->image, &image) ||
        !ask_tensor(invocation, a->yDesc ? a->yDesc : a->dyDesc, 0, &output))
        return;
    if (a->convDesc)
        (void)ASK(invocation, CONVOLUTION, a->convDesc, SPATIAL_MAX, &rank, paddings, strides, dilations, ignored,
                  ignored + 1);
    else if (a->poolingDesc)
        (void)ASK(invocation, POOLING, a->poolingDesc, SPATIAL_MAX, ignored, ignored + 1, &rank, sizes, paddings,
                  strides);
    for (int i = 0; i < rank && i < SPATIAL_MAX; i++) {
        window->size[i] = a->convDesc ? window->size[i] : sizes[i];
        window->padding[i] = paddings[i];
        window->stride[i] = strides[i];
        window->dilation[i] = dilations[i];
    }
    struct tensor read = image;
    if (!window_narrow(window, &output, &read))
        add_tensor(invocation, "tensor x", MAY_READ, &image);
    add_tensor(invocation, "tensor x", READS, &read);
}

static void add_spaces(struct invocation *invocation, const struct arguments *a) {
    add_array(invocation, "the reserve space", MAY_WRITE, a->reserve, 8, a->reserveSize);
    add_array(invocation, "the reserve space", MAY_READ, a->reserve_in, 8, a->reserveSize);
    add_array(invocation, "the dropout states", MAY_WRITE, a->states, 8, a->statesSize);
    add_workspace(invocation, "the workspace", RELAYED, a->workspace, a->workspaceSize);
}

static void describe(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    struct window window = {0};
    struct tensor probabilities;
    if (!ask_stream(invocation, STREAM, a->handle))
        return;
    if (row_has(invocation, HAS_MORE))
        give_up(invocation);
    add_filter(invocation, a, &window);
    add_image(invocation, a, &window);
    add_listed(invocation, operands, COUNT_OF(operands));
    if (a->bnOps == CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION)
        add_listed(invocation, residuals, COUNT_OF(residuals));
    if (a->costs && ask_tensor(invocation, a->xDesc, 0, &probabilities))
        add_array(invocation, "the costs", WRITES, a->costs, probabilities.element_bits, probabilities.axes[1].size);
    add_spaces(invocation, a);
}

struct sequences {
    int64_t bits, count;
    bool has_padding;
};

// The query fails unless it has room for every length, so the batch's size must be known first.
static struct sequences ask_sequences(struct invocation *invocation, int64_t descriptor, int batch) {
    int type, layout, longest, width, *lengths = alloc_zeroed((size_t)batch * sizeof *lengths);
    struct sequences sequences = {0};
    double padding;
    if (descriptor &&
        ASK(invocation, SEQUENCES, descriptor, &type, &layout, &longest, &batch, &width, batch, lengths, &padding)) {
        int64_t steps = 0, padded = (int64_t)longest * batch;
        for (int i = 0; i < batch; i++)
            steps += lengths[i];
        bool has_padding = layout != CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED && steps != padded;
        sequences = (struct sequences){cudnn_type_bits(type), (has_padding ? padded : steps) * width, has_padding};
    }
    free(lengths);
    return sequences;
}

static void add_sequences(struct invocation *invocation, const char *name, enum use use, int64_t address,
                          struct sequences sequences) {
    add_array(invocation, name, sure_if(!sequences.has_padding, use), address, sequences.bits, sequences.count);
}

// The weights may have room for biases that the network lacks, but they start with a matrix.
static void describe_rnn(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    int cell, ignored;
    int64_t dropout;
    struct tensor state;
    if (!a->rnnDesc || !ask_stream(invocation, STREAM, a->handle) || !ask_tensor(invocation, a->hDesc, 0, &state) ||
        !ASK(invocation, RNN, a->rnnDesc, &ignored, &cell, &ignored, &ignored, &ignored, &ignored, &ignored, &ignored,
             &ignored, &ignored, &ignored, &ignored, &dropout, &ignored))
        return;
    int batch = (int)state.axes[1].size;
    struct sequences x = ask_sequences(invocation, a->xDesc, batch), y = ask_sequences(invocation, a->yDesc, batch);
    add_sequences(invocation, "sequences x", READS, a->x, x);
    add_sequences(invocation, "sequences dx", WRITES, a->dx, x);
    add_sequences(invocation, "sequences y", WRITES, a->y, y);
    add_sequences(invocation, "sequences y", MAY_READ, a->y_aux, y);
    add_sequences(invocation, "sequences dy", READS, a->dy, y);
    add_listed(invocation, rnn_states, COUNT_OF(rnn_states) / (cell == CUDNN_LSTM ? 1 : 2));
    add_array(invocation, "the sequence lengths", MAY_READ, a->lengths, 32, batch);
    add_array(invocation, "the weights", READS, a->w, x.bits, 1);
    add_array(invocation, "the weights", MAY_READ, a->w, 8, a->weightsSize);
    add_array(invocation, "the weights' gradient", WRITES, a->dw, x.bits, 1);
    add_array(invocation, "the weights' gradient", MAY_WRITE, a->dw, 8, a->weightsSize);
    add_spaces(invocation, a);
}

#define X_TO_Y " _ xDesc x _ yDesc y"
#define SPACES " workspace workspaceSize reserve reserveSize"
#define RNN_SPACES " workspaceSize workspace reserveSize reserve"
#define BATCH_STATISTICS " biasDesc scale bias runningMean runningVariance savedMean savedVariance"

// clang-format off
static const struct row rows[] = {
    ROW("cudnnCreate", "_"),
    ROW("cudnnConvolutionForward", "handle _ xDesc image wDesc w convDesc _ workspace workspaceSize _ yDesc y", describe),
    ROW("cudnnConvolutionBiasActivationForward",
     "handle _ xDesc image wDesc w convDesc _ workspace workspaceSize _ zDesc z_aux biasDesc bias _ yDesc y", describe),
    ROW("cudnnConvolutionBackwardData", "handle _ wDesc w dyDesc dy convDesc _ workspace workspaceSize _ dxDesc dx", describe),
    ROW("cudnnConvolutionBackwardFilter", "handle _ xDesc image dyDesc dy convDesc _ workspace workspaceSize _ wDesc dw",
     describe),
    ROW("cudnnConvolutionBackwardBias", "handle _ dyDesc dy _ biasDesc dbias", describe),

    ROW("cudnnBatchNormalizationForwardInference", "handle _ _ _ xDesc x yDesc y biasDesc scale bias mean variance", describe),
    ROW("cudnnBatchNormalizationForwardTraining", "handle _ _ _ xDesc x yDesc y" BATCH_STATISTICS, describe),
    ROW("cudnnBatchNormalizationForwardTrainingEx", "handle _ bnOps _ _ xDesc x zDesc z yDesc y" BATCH_STATISTICS " _" SPACES,
     describe),
    ROW("cudnnBatchNormalizationBackward",
     "handle _ _ _ _ _ xDesc x dyDesc dy dxDesc dx biasDesc scale dscale dbias mean variance", describe),
    ROW("cudnnBatchNormalizationBackwardEx", "handle _ bnOps _ _ _ _ xDesc x yDesc y_aux dyDesc dy zDesc dz dxDesc dx biasDesc "
     "scale bias_aux dscale dbias mean variance _ workspace workspaceSize reserve_in reserveSize", describe),

    ROW("cudnn{Add,Transform}Tensor", "handle" X_TO_Y, describe),
    ROW("cudnnOpTensor", "handle _ _ xDesc x _ zDesc z_aux _ yDesc y", describe),
    ROW("cudnn{Set,Scale}Tensor", "handle yDesc y _", describe),
    ROW("cudnnActivationForward", "handle _" X_TO_Y, describe),
    ROW("cudnn{Softmax,LRNCrossChannel}Forward", "handle _ _" X_TO_Y, describe),
    ROW("cudnnPoolingForward", "handle poolingDesc _ xDesc image _ yDesc y", describe),
    ROW("cudnn{Activation,Pooling}Backward", "handle _ _ yDesc y_aux dyDesc dy xDesc x_aux _ dxDesc dx", describe),
    ROW("cudnnSoftmaxBackward", "handle _ _ _ yDesc y_in dyDesc dy _ dxDesc dx", describe),
    ROW("cudnnLRNCrossChannelBackward", "handle _ _ _ yDesc y_aux dyDesc dy xDesc x _ dxDesc dx", describe),
    ROW("cudnnSetDropoutDescriptor", "_ handle states statesSize _", describe),
    ROW("cudnnDropoutForward", "handle _ xDesc x_aux yDesc y reserve reserveSize", describe, HAS_MORE),
    ROW("cudnnDropoutBackward", "handle _ dyDesc dy_aux dxDesc dx reserve_in reserveSize", describe),
    ROW("cudnnSpatialTfSamplerForward", "handle _ _ xDesc x_aux _ _ yDesc y", describe, HAS_MORE),
    ROW("cudnnSpatialTfSamplerBackward", "handle _ _ xDesc x_aux _ dxDesc dx_some _ dyDesc dy _ _ _", describe, HAS_MORE),
    ROW("cudnnCTCLoss", "handle xDesc x_aux _ _ _ costs dxDesc dx_some _ _ workspace workspaceSize", describe),
    ROW("cudnnCTCLoss_v8", "handle _ _ xDesc x_aux _ _ _ costs dxDesc dx_some workspaceSize workspace", describe, HAS_MORE),

    ROW("cudnnRNNForward", "handle rnnDesc _ lengths xDesc x yDesc y hDesc hx hy cDesc cx cy weightsSize w" RNN_SPACES,
     describe_rnn),
    ROW("cudnnRNNBackwardData_v8", "handle rnnDesc lengths yDesc y_aux dy xDesc dx hDesc hx dhy dhx cDesc cx dcy dcx "
     "weightsSize w" RNN_SPACES, describe_rnn),
    ROW("cudnnRNNBackwardWeights_v8", "handle rnnDesc _ lengths xDesc x hDesc hx yDesc y_aux weightsSize dw" RNN_SPACES,
     describe_rnn),
    {0},
};
// clang-format on

static const struct parameter vocabulary[] = {VOCABULARY(AS_PARAMETER){0}};
static const char *const queries[] = {
    [STREAM] = "cudnnGetStream",
    [TENSOR] = "cudnnGetTensorNdDescriptor",
    [FILTER] = "cudnnGetFilterNdDescriptor",
    [CONVOLUTION] = "cudnnGetConvolutionNdDescriptor",
    [POOLING] = "cudnnGetPoolingNdDescriptor",
    [SEQUENCES] = "cudnnGetRNNDataDescriptor",
    [RNN] = "cudnnGetRNNDescriptor_v8",
    NULL,
};

const struct library cudnn_library = {.file = "libcudnn[.-]*", vocabulary, rows, queries};
