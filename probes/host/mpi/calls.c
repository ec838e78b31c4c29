// The MPI calls that are followed. Each is also hooked by its PMPI_ name, which Fortran bindings and profilers use.
// None is newer than MPI 3: programs test for newer ones by their symbols, and would take ours for the real thing.
#include "host/mpi/calls.h"

#include "runtime/shim.h"

// A call with fewer arguments leaves junk in the rest, which its real function ignores.
#define WORDS                                                                                                    \
    (mpi_word a, mpi_word b, mpi_word c, mpi_word d, mpi_word e, mpi_word f, mpi_word g, mpi_word h, mpi_word i, \
     mpi_word j, mpi_word k, mpi_word l)

#define ENTRY(symbol, call)                                                                                       \
    SHIM_EXPORT int symbol WORDS;                                                                                 \
    int symbol WORDS {                                                                                            \
        static void *_Atomic real;                                                                                \
        return mpi_intercept(&(call), #symbol, &real, (const mpi_word[]){0, a, b, c, d, e, f, g, h, i, j, k, l}); \
    }

#define CALL(title, ...)                                                                          \
    static const struct mpi_call call_##title = {.name = "MPI_" #title, .lifetime = __VA_ARGS__}; \
    ENTRY(MPI_##title, call_##title)                                                              \
    ENTRY(PMPI_##title, call_##title)

// A blocking call, and its non-blocking twin with a request after the same arguments.
#define TWINS(blocking, immediate, request_at, ...) \
    CALL(blocking, BLOCKS, __VA_ARGS__)             \
    CALL(immediate, BEGINS_REQUEST, __VA_ARGS__, .request = (request_at))

// A side: its flow; its buffer, count and datatype; then whatever else applies.
#define SIDE(how, at, count_at, datatype_at, ...) \
    { .flow = (how), .buffer = (at), .count = (count_at), .datatype = (datatype_at), __VA_ARGS__ }
#define OUT(...) SIDE(SENDS, __VA_ARGS__)
#define IN(...) SIDE(RECEIVES, __VA_ARGS__)
#define LOOSE(at) SIDE(UNSIZED, at, 0, 0)
#define SIDES(...) .sides = {__VA_ARGS__}

#define POINT_TO_POINT(blocking, immediate, ...)      \
    TWINS(blocking, immediate, 7, SIDES(__VA_ARGS__)) \
    CALL(blocking##_init, DEFINES_REQUEST, SIDES(__VA_ARGS__), .request = 7)

// clang-format off
POINT_TO_POINT(Send,  Isend,  OUT(1, 2, 3, .peer = 4))
POINT_TO_POINT(Ssend, Issend, OUT(1, 2, 3, .peer = 4))
POINT_TO_POINT(Bsend, Ibsend, OUT(1, 2, 3, .peer = 4))
POINT_TO_POINT(Rsend, Irsend, OUT(1, 2, 3, .peer = 4))
POINT_TO_POINT(Recv,  Irecv,  IN(1, 2, 3, .peer = 4))
CALL(Sendrecv, BLOCKS, SIDES(OUT(1, 2, 3, .peer = 4), IN(6, 7, 8, .peer = 9)))
CALL(Sendrecv_replace, BLOCKS, SIDES(OUT(1, 2, 3, .peer = 4), IN(1, 2, 3, .peer = 6)))
TWINS(Mrecv, Imrecv, 5, SIDES(IN(1, 2, 3)))

TWINS(Bcast,     Ibcast,     6, SIDES(SIDE(BROADCASTS, 1, 2, 3)), .root = 4, .communicator = 5)
TWINS(Reduce,    Ireduce,    8, SIDES(OUT(1, 3, 4), IN(2, 3, 4, .root_only = true)), .root = 6, .communicator = 7)
TWINS(Allreduce, Iallreduce, 7, SIDES(OUT(1, 3, 4), IN(2, 3, 4)), .communicator = 6)
TWINS(Scan,      Iscan,      7, SIDES(OUT(1, 3, 4), IN(2, 3, 4)), .communicator = 6)
TWINS(Reduce_scatter_block, Ireduce_scatter_block, 7,
      SIDES(OUT(1, 3, 4, .per_rank = true), IN(2, 3, 4)), .communicator = 6)
TWINS(Gather, Igather, 9,
      SIDES(OUT(1, 2, 3), IN(4, 5, 6, .per_rank = true, .root_only = true, .keeps_own_block = true)),
      .root = 7, .communicator = 8)
TWINS(Gatherv, Igatherv, 10,
      SIDES(OUT(1, 2, 3), IN(4, 5, 7, .displacements = 6, .root_only = true, .keeps_own_block = true)),
      .root = 8, .communicator = 9)
TWINS(Scatter, Iscatter, 9,
      SIDES(OUT(1, 2, 3, .per_rank = true, .root_only = true), IN(4, 5, 6)), .root = 7, .communicator = 8)
TWINS(Scatterv, Iscatterv, 10,
      SIDES(OUT(1, 2, 4, .displacements = 3, .root_only = true), IN(5, 6, 7)), .root = 8, .communicator = 9)
TWINS(Allgather, Iallgather, 8,
      SIDES(OUT(1, 2, 3), IN(4, 5, 6, .per_rank = true, .keeps_own_block = true)), .communicator = 7)
TWINS(Allgatherv, Iallgatherv, 9,
      SIDES(OUT(1, 2, 3), IN(4, 5, 7, .displacements = 6, .keeps_own_block = true)), .communicator = 8)
TWINS(Alltoall, Ialltoall, 8,
      SIDES(OUT(1, 2, 3, .per_rank = true), IN(4, 5, 6, .per_rank = true)), .communicator = 7)
TWINS(Alltoallv, Ialltoallv, 10,
      SIDES(OUT(1, 2, 4, .displacements = 3), IN(5, 6, 8, .displacements = 7)), .communicator = 9)

CALL(Start,    STARTS_REQUESTS,    .request = 1)
CALL(Startall, STARTS_REQUESTS,    .request = 2, .request_count = 1)
CALL(Wait,     COMPLETES_REQUESTS, .request = 1)
CALL(Test,     COMPLETES_REQUESTS, .request = 1)
CALL(Waitall,  COMPLETES_REQUESTS, .request = 2, .request_count = 1)
CALL(Testall,  COMPLETES_REQUESTS, .request = 2, .request_count = 1)
CALL(Waitany,  COMPLETES_REQUESTS, .request = 2, .request_count = 1)
CALL(Testany,  COMPLETES_REQUESTS, .request = 2, .request_count = 1)
CALL(Waitsome, COMPLETES_REQUESTS, .request = 2, .request_count = 1)
CALL(Testsome, COMPLETES_REQUESTS, .request = 2, .request_count = 1)
CALL(Request_free,       COMPLETES_REQUESTS, .request = 1)
CALL(Request_get_status, REPORTS_REQUEST,    .request = 1, .flag = 2)

// These are blind spots, and their allocations are left unguarded.
#define UNCHECKED(title, ...) CALL(title, BLOCKS, SIDES(__VA_ARGS__))
#define UNCHECKED_TWINS(blocking, immediate, ...) UNCHECKED(blocking, __VA_ARGS__) UNCHECKED(immediate, __VA_ARGS__)
UNCHECKED_TWINS(Exscan,              Iexscan,              LOOSE(1), LOOSE(2))
UNCHECKED_TWINS(Reduce_scatter,      Ireduce_scatter,      LOOSE(1), LOOSE(2))
UNCHECKED_TWINS(Alltoallw,           Ialltoallw,           LOOSE(1), LOOSE(5))
UNCHECKED_TWINS(Neighbor_allgather,  Ineighbor_allgather,  LOOSE(1), LOOSE(4))
UNCHECKED_TWINS(Neighbor_allgatherv, Ineighbor_allgatherv, LOOSE(1), LOOSE(4))
UNCHECKED_TWINS(Neighbor_alltoall,   Ineighbor_alltoall,   LOOSE(1), LOOSE(4))
UNCHECKED_TWINS(Neighbor_alltoallv,  Ineighbor_alltoallv,  LOOSE(1), LOOSE(5))
UNCHECKED_TWINS(Neighbor_alltoallw,  Ineighbor_alltoallw,  LOOSE(1), LOOSE(5))
UNCHECKED_TWINS(Put,                 Rput,                 LOOSE(1))
UNCHECKED_TWINS(Get,                 Rget,                 LOOSE(1))
UNCHECKED_TWINS(Accumulate,          Raccumulate,          LOOSE(1))
UNCHECKED(Win_create, LOOSE(1))
UNCHECKED(Win_attach, LOOSE(2))
// clang-format on
