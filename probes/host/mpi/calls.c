// The MPI calls that take a buffer, or end its use.
#include "host/mpi/calls.h"

#define CALL(title, ...) {"MPI_" #title, "MPI_" #title "_c", .lifetime = __VA_ARGS__},

// A blocking call, and its non-blocking twin with a request after the same arguments, or in place of the status.
#define TWINS(blocking, immediate, request_at, ...) \
    CALL(blocking, BLOCKS, __VA_ARGS__)             \
    CALL(immediate, BEGINS_REQUEST, __VA_ARGS__, .request = (request_at))
// These have a persistent form too. A collective's takes hints before the request.
#define POINT_TO_POINT(blocking, immediate, ...) \
    TWINS(blocking, immediate, 7, __VA_ARGS__)   \
    CALL(blocking##_init, DEFINES_REQUEST, __VA_ARGS__, .request = 7)
#define COLLECTIVE(blocking, immediate, communicator_at, ...)                                         \
    TWINS(blocking, immediate, (communicator_at) + 1, __VA_ARGS__, .communicator = (communicator_at)) \
    CALL(blocking##_init, DEFINES_REQUEST, __VA_ARGS__, .communicator = (communicator_at),            \
         .request = (communicator_at) + 2)

// A side: its flow; its buffer, count and datatype; then whatever else applies.
#define SIDE(how, at, count_at, datatype_at, ...) \
    { .flow = (how), .buffer = (at), .count = (count_at), .datatype = (datatype_at), __VA_ARGS__ }
#define OUT(...) SIDE(SENDS, __VA_ARGS__)
#define IN(...) SIDE(RECEIVES, __VA_ARGS__)
#define UP_TO(...) IN(__VA_ARGS__, .at_most = true)
#define LOOSE(at) SIDE(UNSIZED, at, 0, 0)
#define SIDES(...) .sides = {__VA_ARGS__}

// A file is read or written from the buffer at `at`. Only a blocking read is trusted to tell how far it got.
#define FILE_BLOCKING(how, at)                                                             \
    CALL(File_read##how, BLOCKS, SIDES(UP_TO(at, (at) + 1, (at) + 2)), .status = (at) + 3) \
    CALL(File_write##how, BLOCKS, SIDES(OUT(at, (at) + 1, (at) + 2)))
#define FILE_BEGINNING(reading, writing, at, ...)                                 \
    CALL(reading, BEGINS_REQUEST, SIDES(IN(at, (at) + 1, (at) + 2)), __VA_ARGS__) \
    CALL(writing, BEGINS_REQUEST, SIDES(OUT(at, (at) + 1, (at) + 2)), __VA_ARGS__)
#define FILE_TWINS(how, at) \
    FILE_BLOCKING(how, at) FILE_BEGINNING(File_iread##how, File_iwrite##how, at, .request = (at) + 3)
#define OF_FILE .request = 1, .request_form = REQUEST_IS_FILE
#define FILE_SPLIT(how, at)                                                      \
    FILE_BEGINNING(File_read##how##_begin, File_write##how##_begin, at, OF_FILE) \
    CALL(File_read##how##_end, COMPLETES_REQUESTS, OF_FILE)                      \
    CALL(File_write##how##_end, COMPLETES_REQUESTS, OF_FILE)

#define COMPLETES_ONE(title, ...) CALL(title, COMPLETES_REQUESTS, .request = 1, __VA_ARGS__)
#define COMPLETES(title, ...) CALL(title, COMPLETES_REQUESTS, .request_count = 1, .request = 2, __VA_ARGS__)

// These are blind spots, and their allocations are left unguarded.
#define UNCHECKED(title, ...) CALL(title, BLOCKS, SIDES(__VA_ARGS__))
#define UNCHECKED_TWINS(blocking, immediate, ...) UNCHECKED(blocking, __VA_ARGS__) UNCHECKED(immediate, __VA_ARGS__)
#define UNCHECKED_COLLECTIVE(blocking, immediate, ...) \
    UNCHECKED_TWINS(blocking, immediate, __VA_ARGS__) UNCHECKED(blocking##_init, __VA_ARGS__)

// clang-format off
const struct mpi_call mpi_calls[] = {
POINT_TO_POINT(Send,  Isend,  SIDES(OUT(1, 2, 3, .peer = 4)))
POINT_TO_POINT(Ssend, Issend, SIDES(OUT(1, 2, 3, .peer = 4)))
POINT_TO_POINT(Bsend, Ibsend, SIDES(OUT(1, 2, 3, .peer = 4)))
POINT_TO_POINT(Rsend, Irsend, SIDES(OUT(1, 2, 3, .peer = 4)))
POINT_TO_POINT(Recv,  Irecv,  SIDES(UP_TO(1, 2, 3, .peer = 4)), .status = 7)
TWINS(Mrecv, Imrecv, 5, SIDES(UP_TO(1, 2, 3)), .status = 5)
CALL(Sendrecv,          BLOCKS, SIDES(OUT(1, 2, 3, .peer = 4), UP_TO(6, 7, 8, .peer = 9)), .status = 12)
CALL(Sendrecv_replace,  BLOCKS, SIDES(OUT(1, 2, 3, .peer = 4), UP_TO(1, 2, 3, .peer = 6)), .status = 9)
// MPICH 4.0 leaves the status of these two empty.
CALL(Isendrecv,         BEGINS_REQUEST, SIDES(OUT(1, 2, 3, .peer = 4), IN(6, 7, 8, .peer = 9)), .request = 12)
CALL(Isendrecv_replace, BEGINS_REQUEST, SIDES(OUT(1, 2, 3, .peer = 4), IN(1, 2, 3, .peer = 6)), .request = 9)

COLLECTIVE(Bcast,     Ibcast,     5, SIDES(SIDE(BROADCASTS, 1, 2, 3)), .root = 4)
COLLECTIVE(Reduce,    Ireduce,    7, SIDES(OUT(1, 3, 4), IN(2, 3, 4, .root_only = true)), .root = 6)
COLLECTIVE(Allreduce, Iallreduce, 6, SIDES(OUT(1, 3, 4), IN(2, 3, 4)))
COLLECTIVE(Scan,      Iscan,      6, SIDES(OUT(1, 3, 4), IN(2, 3, 4)))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, SIDES(OUT(1, 3, 4, .per_rank = true), IN(2, 3, 4)))
COLLECTIVE(Gather, Igather, 8,
           SIDES(OUT(1, 2, 3), IN(4, 5, 6, .per_rank = true, .root_only = true, .keeps_own_block = true)), .root = 7)
COLLECTIVE(Gatherv, Igatherv, 9,
           SIDES(OUT(1, 2, 3), IN(4, 5, 7, .displacements = 6, .root_only = true, .keeps_own_block = true)), .root = 8)
COLLECTIVE(Scatter,    Iscatter,    8, SIDES(OUT(1, 2, 3, .per_rank = true, .root_only = true), IN(4, 5, 6)), .root = 7)
COLLECTIVE(Scatterv,   Iscatterv,   9, SIDES(OUT(1, 2, 4, .displacements = 3, .root_only = true), IN(5, 6, 7)), .root = 8)
COLLECTIVE(Allgather,  Iallgather,  7, SIDES(OUT(1, 2, 3), IN(4, 5, 6, .per_rank = true, .keeps_own_block = true)))
COLLECTIVE(Allgatherv, Iallgatherv, 8, SIDES(OUT(1, 2, 3), IN(4, 5, 7, .displacements = 6, .keeps_own_block = true)))
COLLECTIVE(Alltoall,   Ialltoall,   7, SIDES(OUT(1, 2, 3, .per_rank = true), IN(4, 5, 6, .per_rank = true)))
COLLECTIVE(Alltoallv,  Ialltoallv,  9, SIDES(OUT(1, 2, 4, .displacements = 3), IN(5, 6, 8, .displacements = 7)))

CALL(Reduce_local,    BLOCKS, SIDES(OUT(1, 3, 4), IN(2, 3, 4)))
CALL(Pack,            BLOCKS, SIDES(OUT(1, 2, 3), IN(4, 2, 3, .position = 6)))
CALL(Unpack,          BLOCKS, SIDES(OUT(1, 5, 6, .position = 3), IN(4, 5, 6)))
CALL(Pack_external,   BLOCKS, SIDES(OUT(2, 3, 4), LOOSE(5)))
CALL(Unpack_external, BLOCKS, SIDES(LOOSE(2), IN(5, 6, 7)))

FILE_TWINS(, 2)     FILE_TWINS(_all, 2)    FILE_SPLIT(_all, 2)
FILE_TWINS(_at, 3)  FILE_TWINS(_at_all, 3) FILE_SPLIT(_at_all, 3)
FILE_TWINS(_shared, 2) FILE_BLOCKING(_ordered, 2) FILE_SPLIT(_ordered, 2)

// These are here so that the collectives by which the library serves them do not count as the program's.
CALL(File_open, BLOCKS) CALL(File_close, BLOCKS) CALL(File_set_view, BLOCKS) CALL(File_set_size, BLOCKS)

CALL(Start,    STARTS_REQUESTS, .request = 1)
CALL(Startall, STARTS_REQUESTS, .request = 2, .request_count = 1)
COMPLETES_ONE(Wait,               .status = 2)
COMPLETES_ONE(Test,               .flag = 2, .status = 3)
COMPLETES_ONE(Request_get_status, .flag = 2, .status = 3, .request_form = REQUEST_BY_VALUE)
COMPLETES_ONE(Request_free, )
COMPLETES(Waitall,                 .status = 3)
COMPLETES(Testall,                 .flag = 3, .status = 4)
COMPLETES(Request_get_status_all,  .flag = 3, .status = 4)
COMPLETES(Waitany,                 .indices = 3, .status = 4)
COMPLETES(Testany,                 .indices = 3, .flag = 4, .status = 5)
COMPLETES(Request_get_status_any,  .indices = 3, .flag = 4, .status = 5)
COMPLETES(Waitsome,                .index_count = 3, .indices = 4, .status = 5)
COMPLETES(Testsome,                .index_count = 3, .indices = 4, .status = 5)
COMPLETES(Request_get_status_some, .index_count = 3, .indices = 4, .status = 5)

UNCHECKED_COLLECTIVE(Exscan,              Iexscan,              LOOSE(1), LOOSE(2))
UNCHECKED_COLLECTIVE(Reduce_scatter,      Ireduce_scatter,      LOOSE(1), LOOSE(2))
UNCHECKED_COLLECTIVE(Alltoallw,           Ialltoallw,           LOOSE(1), LOOSE(5))
UNCHECKED_COLLECTIVE(Neighbor_allgather,  Ineighbor_allgather,  LOOSE(1), LOOSE(4))
UNCHECKED_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, LOOSE(1), LOOSE(4))
UNCHECKED_COLLECTIVE(Neighbor_alltoall,   Ineighbor_alltoall,   LOOSE(1), LOOSE(4))
UNCHECKED_COLLECTIVE(Neighbor_alltoallv,  Ineighbor_alltoallv,  LOOSE(1), LOOSE(5))
UNCHECKED_COLLECTIVE(Neighbor_alltoallw,  Ineighbor_alltoallw,  LOOSE(1), LOOSE(5))
UNCHECKED_TWINS(Put,            Rput,            LOOSE(1))
UNCHECKED_TWINS(Get,            Rget,            LOOSE(1))
UNCHECKED_TWINS(Accumulate,     Raccumulate,     LOOSE(1))
UNCHECKED_TWINS(Get_accumulate, Rget_accumulate, LOOSE(1), LOOSE(4))
UNCHECKED(Fetch_and_op,          LOOSE(1), LOOSE(2))
UNCHECKED(Compare_and_swap,      LOOSE(1), LOOSE(2), LOOSE(3))
UNCHECKED(Win_create,            LOOSE(1))
UNCHECKED(Win_attach,            LOOSE(2))
UNCHECKED(Psend_init,            LOOSE(1))
UNCHECKED(Precv_init,            LOOSE(1))
UNCHECKED(Buffer_attach,         LOOSE(1))
UNCHECKED(Comm_attach_buffer,    LOOSE(2))
UNCHECKED(Session_attach_buffer, LOOSE(2))
{0}};
// clang-format on
