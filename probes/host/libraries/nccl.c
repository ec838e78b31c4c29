// The rows of NCCL. Inside a group a call only takes note, and the group's end queues the work of them all.
#include "host/libraries/invocation.h"

#define VOCABULARY(X) \
    X(sendbuff, WORD) X(recvbuff, WORD) X(count, WORD) X(datatype, INT) X(root, INT) X(comm, WORD) X(stream, WORD)

struct arguments {
    VOCABULARY(AS_MEMBER)
};

enum { COUNT_RANKS, OWN_RANK };

enum {
    SENDS_TO_EACH = 1 << 0, // the buffer has `count` elements for every rank
    RECEIVES_FROM_EACH = 1 << 1,
    ROOT_SENDS = 1 << 2, // and no other rank does
    ROOT_RECEIVES = 1 << 3,
    ONLY_MOVES = 1 << 4, // so a rank's own share may be in place already
    ONE_BUFFER = 1 << 5,
};

static SHIM_THREAD_LOCAL struct group {
    unsigned depth;
    int64_t comm;
    bool has_several_comms, partial;
    ARRAY(struct call_operand) operands;
} group;

static int64_t type_bits(int64_t type) {
    enum { ncclInt8 = 0, ncclUint8 = 1, ncclInt32 = 2, ncclUint32 = 3, ncclInt64 = 4, ncclUint64 = 5, ncclFloat16 = 6 };
    enum { ncclFloat32 = 7, ncclFloat64 = 8, ncclBfloat16 = 9, ncclFloat8e4m3 = 10, ncclFloat8e5m2 = 11 };
    static const uint8_t bits[] = {[ncclInt8] = 8,     [ncclUint8] = 8,     [ncclInt32] = 32,     [ncclUint32] = 32,
                                   [ncclInt64] = 64,   [ncclUint64] = 64,   [ncclFloat16] = 16,   [ncclFloat32] = 32,
                                   [ncclFloat64] = 64, [ncclBfloat16] = 16, [ncclFloat8e4m3] = 8, [ncclFloat8e5m2] = 8};
    return (uint64_t)type < COUNT_OF(bits) ? bits[type] : -1;
}

static void describe(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    int ranks = 1, rank = 0;
    invocation->call.flags |= LIBRARY_CALL_COMMUNICATES;
    set_stream(invocation, a->stream);
    if (!a->comm || (invocation->function->row->detail &&
                     (!ASK(invocation, COUNT_RANKS, a->comm, &ranks) || !ASK(invocation, OWN_RANK, a->comm, &rank))))
        return;
    int64_t bits = type_bits(a->datatype), share = a->count * bits / 8;
    int64_t source = row_has(invocation, ONE_BUFFER) ? a->recvbuff : a->sendbuff;
    int64_t sent = row_has(invocation, SENDS_TO_EACH) ? ranks : 1;
    int64_t received = row_has(invocation, RECEIVES_FROM_EACH) ? ranks : 1, own = received > 1 ? rank : 0;
    bool sends = rank == a->root || !row_has(invocation, ROOT_SENDS);
    bool in_place =
        sends && row_has(invocation, ONLY_MOVES) && source + (sent > 1 ? rank : 0) * share == a->recvbuff + own * share;
    bool stays = in_place && row_has(invocation, ROOT_RECEIVES) && rank == a->root;
    if (sends && !(in_place && sent > 1))
        add_array(invocation, "the send buffer", sure_if(!stays, READS), source, bits, sent * a->count);
    if (in_place && sent > 1) {
        add_array(invocation, "the send buffer", READS, source, bits, rank * a->count);
        add_array(invocation, "the send buffer", READS, source + (rank + 1) * share, bits,
                  (ranks - rank - 1) * a->count);
    }
    if (rank != a->root && row_has(invocation, ROOT_RECEIVES))
        return;
    add_array(invocation, "the receive buffer", WRITES, a->recvbuff, bits, (in_place ? own : received) * a->count);
    if (in_place)
        add_array(invocation, "the receive buffer", WRITES, a->recvbuff + (own + 1) * share, bits,
                  (received - own - 1) * a->count);
}

static void keep_for_group(struct invocation *invocation) {
    int64_t comm = ((const struct arguments *)invocation->arguments)->comm;
    if (!group.depth)
        return;
    group.has_several_comms |= group.comm && group.comm != comm;
    group.partial |= invocation->call.flags & LIBRARY_CALL_PARTIAL;
    group.comm = comm;
    ARRAY_EACH (operand, invocation->call.operands)
        ARRAY_PUSH(group.operands, *operand);
}

static void start_group(struct invocation *invocation) {
    (void)invocation;
    group.depth++;
}

// A communicator's work goes to one of the streams that it was given, which NCCL joins with the others on both sides.
// With several communicators, a kernel is known to be behind only the calls that named its own stream.
static void end_group(struct invocation *invocation) {
    if (!group.depth || --group.depth)
        return;
    invocation->call.flags |= LIBRARY_CALL_COMMUNICATES | (group.partial ? LIBRARY_CALL_PARTIAL : 0);
    ARRAY_EACH (operand, group.operands) {
        operand->stream = group.has_several_comms ? operand->stream : ANY_STREAM;
        ARRAY_PUSH(invocation->call.operands, *operand);
    }
    ARRAY_FREE(group.operands);
    group = (struct group){0};
}

#define COLLECTIVE(name, parameters, detail) ROW(name, parameters, describe, detail, keep_for_group)
#define ROOTED "sendbuff recvbuff count datatype root comm stream"

static const struct row rows[] = {
    ROW("ncclGroupStart", "", .note = start_group),
    ROW("ncclGroupEnd", "", end_group),
    ROW("ncclGroupSimulateEnd", "_", end_group),
    COLLECTIVE("ncclAllReduce", "sendbuff recvbuff count datatype _ comm stream", 0),
    COLLECTIVE("ncclReduce", "sendbuff recvbuff count datatype _ root comm stream", ROOT_RECEIVES),
    COLLECTIVE("ncclReduceScatter", "sendbuff recvbuff count datatype _ comm stream", SENDS_TO_EACH),
    COLLECTIVE("ncclBroadcast", ROOTED, ROOT_SENDS | ONLY_MOVES),
    COLLECTIVE("ncclBcast", "recvbuff count datatype root comm stream", ROOT_SENDS | ONLY_MOVES | ONE_BUFFER),
    COLLECTIVE("ncclAllGather", "sendbuff recvbuff count datatype comm stream", RECEIVES_FROM_EACH | ONLY_MOVES),
    COLLECTIVE("ncclAlltoAll", "sendbuff recvbuff count datatype comm stream", SENDS_TO_EACH | RECEIVES_FROM_EACH),
    COLLECTIVE("ncclGather", ROOTED, RECEIVES_FROM_EACH | ROOT_RECEIVES | ONLY_MOVES),
    COLLECTIVE("ncclScatter", ROOTED, SENDS_TO_EACH | ROOT_SENDS | ONLY_MOVES),
    COLLECTIVE("ncclSend", "sendbuff count datatype _ comm stream", 0),
    COLLECTIVE("ncclRecv", "recvbuff count datatype _ comm stream", 0),
    {0},
};

static const struct parameter vocabulary[] = {VOCABULARY(AS_PARAMETER){0}};
static const char *const queries[] = {[COUNT_RANKS] = "ncclCommCount", [OWN_RANK] = "ncclCommUserRank", NULL};

const struct library nccl_library = {.file = "libnccl[.-]*", vocabulary, rows, queries};
