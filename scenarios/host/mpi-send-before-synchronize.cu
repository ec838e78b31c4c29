// expect: error host-race
// report: MPI_Send
// compiler: mpicxx
// flags: -DOMPI_SKIP_MPICXX
// launcher: mpirun --allow-run-as-root --oversubscribe -n 2
// requires: has_program mpicxx
// requires: mpirun --version | grep 'Open MPI'
// variants: static
// Each rank sends its halo to the other while the halo's download is still queued.
#include <mpi.h>

#include "scenario.h"

int main(int argc, char **argv) {
    int rank;
    CHECK(MPI_Init(&argc, &argv));
    CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    bool bug = start(argc, argv);
    int *edge = new_device(7), *halo = new_pinned(), received[N], peer = rank ^ 1;
    cudaStream_t stream = new_stream();
    MPI_Request arrival;
    CHECK(MPI_Irecv(received, N, MPI_INT, peer, 0, MPI_COMM_WORLD, &arrival));

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(halo, edge, BYTES, cudaMemcpyDeviceToHost, stream)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
    CHECK(MPI_Send(halo, N, MPI_INT, peer, 0, MPI_COMM_WORLD)); // second

    CHECK(MPI_Wait(&arrival, MPI_STATUS_IGNORE));
    int ok = host_holds(received, 7);
    CHECK(MPI_Allreduce(MPI_IN_PLACE, &ok, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD));
    CHECK(MPI_Finalize());
    return rank == 0 ? finish(ok) : 0;
}
