// What Python calls of the stand-in for autograd.
#include <stdexcept>

#include "autograd.hh"

// Returns the number of gradients, or -1 after an exception.
extern "C" int run_backward(std::uint64_t memory, void *stream) {
    using torch::autograd::Edge;
    try {
        std::vector<at::Tensor> inputs(memory ? 1 : 0, {memory, stream});
        return static_cast<int>(
            torch::autograd::Engine().execute({}, inputs, false, false, true, std::vector<Edge>(3)).size());
    } catch (const std::runtime_error &) {
        return -1;
    }
}
