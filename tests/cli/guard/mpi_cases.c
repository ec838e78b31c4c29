// MPI calls beside queued copies, for two ranks. tests/cli/mpi.bats holds the verdicts.
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/guard/pretend.h"

enum { COUNT = 64, BYTES = COUNT * sizeof(int), LARGE = 1 << 20 };

static int rank, peer;

#define MPI_CASE(name)                        \
    static void body_##name(void);            \
    CASE(name) {                              \
        MPI_Init(NULL, NULL);                 \
        MPI_Comm_rank(MPI_COMM_WORLD, &rank); \
        peer = 1 - rank;                      \
        body_##name();                        \
        MPI_Finalize();                       \
    }                                         \
    static void body_##name(void)

static void swap(const void *out, void *in, int count, MPI_Datatype type) {
    MPI_Sendrecv(out, count, type, peer, 0, in, count, type, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Large enough for the receiver to read the sender's pages through the kernel.
MPI_CASE(send_download) {
    char *buffer = pinned(LARGE);
    buffer[LARGE - 1] = (char)(rank + 1);
    if (rank == 0) {
        download(STREAM, buffer, LARGE);
        MPI_Send(buffer, LARGE, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(buffer, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        EXPECT(buffer[LARGE - 1] == 1);
    }
}

MPI_CASE(upload_before_wait) {
    char *in = pinned(BYTES), out[BYTES] = "";
    MPI_Request request;
    MPI_Irecv(in, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    upload(STREAM, in, BYTES);
    MPI_Send(out, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// The receive is never matched, so the library does not touch the made-up address.
MPI_CASE(device_pointer) {
    char *device = device_memory();
    MPI_Request request;
    upload(STREAM, device, BYTES);
    MPI_Irecv(device, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

MPI_CASE(persistent) {
    char *out = pinned(BYTES), in[BYTES];
    MPI_Request request;
    MPI_Send_init(out, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    download(STREAM, out, BYTES);
    MPI_Start(&request);
    MPI_Recv(in, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): MPI_Start began it
    MPI_Request_free(&request);
}

// Each call gets a buffer whose last byte for that call is being downloaded, or else the byte after it.
static void run_collectives(int past) {
    static const int counts[] = {COUNT, COUNT}, places[] = {0, 2 * COUNT};
    static char plain[4 * BYTES];
    MPI_Comm world = MPI_COMM_WORLD;
    char *buffer;
#define WITH_LAST(blocks) (buffer = pinned(PAGE), download(STREAM, buffer + (blocks)*BYTES - 1 + past, 1), buffer)
    MPI_Bcast(WITH_LAST(1), COUNT, MPI_INT, 0, world);
    MPI_Reduce(plain, WITH_LAST(1), COUNT, MPI_INT, MPI_SUM, 0, world);
    MPI_Allreduce(MPI_IN_PLACE, WITH_LAST(1), COUNT, MPI_INT, MPI_SUM, world);
    MPI_Scan(WITH_LAST(1), plain, COUNT, MPI_INT, MPI_SUM, world);
    MPI_Reduce_scatter_block(WITH_LAST(2), plain, COUNT, MPI_INT, MPI_SUM, world);
    MPI_Gather(plain, COUNT, MPI_INT, WITH_LAST(2), COUNT, MPI_INT, 0, world);
    MPI_Gatherv(plain, COUNT, MPI_INT, WITH_LAST(3), counts, places, MPI_INT, 0, world);
    MPI_Scatter(WITH_LAST(2), COUNT, MPI_INT, plain, COUNT, MPI_INT, 0, world);
    MPI_Scatterv(WITH_LAST(3), counts, places, MPI_INT, plain, COUNT, MPI_INT, 0, world);
    MPI_Allgather(plain, COUNT, MPI_INT, WITH_LAST(2), COUNT, MPI_INT, world);
    MPI_Allgatherv(plain, COUNT, MPI_INT, WITH_LAST(3), counts, places, MPI_INT, world);
    MPI_Alltoall(WITH_LAST(2), COUNT, MPI_INT, plain, COUNT, MPI_INT, world);
    MPI_Alltoallv(plain, counts, places, MPI_INT, WITH_LAST(3), counts, places, MPI_INT, world);
}

MPI_CASE(collectives_race) {
    run_collectives(0);
}

MPI_CASE(collectives_beside) {
    run_collectives(1);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait and MPI_Waitall
static void complete(int way, MPI_Request *request) {
    int done = 0, index;
    MPI_Status status;
    if (way == 0)
        MPI_Waitall(1, request, &status);
    else if (way == 1)
        MPI_Waitany(1, request, &index, &status);
    else if (way == 2)
        MPI_Waitsome(1, request, &done, &index, &status);
    while (way == 3 && !done)
        MPI_Test(request, &done, &status);
    while (way == 4 && !done)
        MPI_Testall(1, request, &done, &status);
    while (way == 5 && !done)
        MPI_Testany(1, request, &index, &done, &status);
    while (way == 6 && !done)
        MPI_Testsome(1, request, &done, &index, &status);
    while (way == 7 && !done)
        MPI_Request_get_status(*request, &done, &status);
}

MPI_CASE(every_completion) {
    char *buffer = pinned(BYTES);
    for (int way = 0; way < 8; way++) {
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, buffer, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        complete(way, &request);
        download(STREAM, buffer, BYTES);
        synchronize(STREAM);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

MPI_CASE(untouched_buffers) {
    char *busy = pinned(PAGE), *source = pinned(PAGE), plain[2 * BYTES] = "";
    download(STREAM, busy, PAGE);
    MPI_Send(busy, COUNT, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Gather(plain, COUNT, MPI_INT, rank ? busy : source, COUNT, rank ? MPI_DATATYPE_NULL : MPI_INT, 0,
               MPI_COMM_WORLD);
    upload(STREAM, source + rank * BYTES, BYTES);
    swap(source + rank * BYTES, plain, COUNT, MPI_INT);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, source, COUNT, MPI_INT, MPI_COMM_WORLD);
}

MPI_CASE(datatype_with_holes) {
    char *matrix = pinned(PAGE), plain[PAGE];
    MPI_Datatype column;
    MPI_Type_vector(8, 1, 8, MPI_INT, &column);
    MPI_Type_commit(&column);
    download_rows(STREAM, matrix + sizeof(int), 7 * sizeof(int), 8 * sizeof(int), 8);
    swap(matrix, plain, 1, column);
    MPI_Type_free(&column);
}

// MPI changes no more of a receive buffer than the message fills. The upload reads from the byte `first` on.
static void receive_half(size_t first) {
    char *buffer = pinned(2 * BYTES), out[BYTES] = "";
    MPI_Request request;
    upload(STREAM, buffer + first, BYTES);
    MPI_Sendrecv(out, COUNT, MPI_INT, peer, 0, buffer, 2 * COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(buffer, 2 * COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Send(out, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

MPI_CASE(short_message_beside) {
    receive_half(BYTES);
}

MPI_CASE(short_message_reaches) {
    receive_half(BYTES - 1);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature
static void reduce_on_device(void *in, void *in_out, int *count, MPI_Datatype *type) {
    (void)in, (void)type;
    download(OTHER_STREAM, in_out, (size_t)*count * sizeof(int));
    synchronize(OTHER_STREAM);
}

MPI_CASE(work_inside_call) {
    char *buffer = pinned(BYTES), plain[BYTES] = "";
    MPI_Op op;
    MPI_Op_create(reduce_on_device, true, &op);
    MPI_Reduce_local(plain, buffer, COUNT, MPI_INT, op);
    MPI_Op_free(&op);
}

static void pack_and_save(int past) {
    char plain[BYTES] = "", name[] = "/tmp/streamsan-mpi-XXXXXX", *buffer;
    int position = 0;
    MPI_File file;
    MPI_Pack(WITH_LAST(1), COUNT, MPI_INT, plain, BYTES, &position, MPI_COMM_WORLD);
    position = 0;
    MPI_Unpack(plain, BYTES, &position, WITH_LAST(1), COUNT, MPI_INT, MPI_COMM_WORLD);
    close(mkstemp(name));
    EXPECT(!MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    EXPECT(!MPI_File_write_at(file, 0, WITH_LAST(1), COUNT, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT(!MPI_File_read(file, WITH_LAST(1), COUNT, MPI_INT, MPI_STATUS_IGNORE));
    MPI_File_close(&file);
}

MPI_CASE(packs_and_files_race) {
    pack_and_save(0);
}

MPI_CASE(packs_and_files_beside) {
    pack_and_save(1);
}

#if MPI_VERSION >= 4
static void send_large_count(size_t first) {
    char *buffer = pinned(LARGE);
    if (rank == 0) {
        download(STREAM, buffer, BYTES);
        MPI_Send_c(buffer + first, (MPI_Count)(LARGE - first), MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv_c(buffer, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

MPI_CASE(large_count_race) {
    send_large_count(BYTES - 1);
}

MPI_CASE(large_count_beside) {
    send_large_count(BYTES);
}
#endif
