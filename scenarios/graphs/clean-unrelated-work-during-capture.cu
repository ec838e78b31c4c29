// expect: clean
// While one stream is captured, another runs work that shares only a read-only input with the graph.
#include "graph.h"

int main(int argc, char **argv) {
    start(argc, argv);
    int *input = new_device(7), *graph_out = new_device(), *other_out = new_device();
    cudaStream_t captured = new_stream(), other = new_stream();

    cudaGraph_t graph = capture(captured, [&] {
        copy<<<1, N, 0, captured>>>(graph_out, input);
        copy<<<1, N, 0, other>>>(other_out, input);
        increment<<<1, N, 0, captured>>>(graph_out);
    });
    CHECK(cudaGraphLaunch(instantiate(graph), captured));
    return finish(device_holds(graph_out, 8) && device_holds(other_out, 7));
}
