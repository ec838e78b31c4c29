// As much of PyTorch's autograd engine as gives the same symbols.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace at {
struct Tensor {
    std::uint64_t memory;
    void *stream;
};
} // namespace at

namespace torch::autograd {
struct Edge {};
struct GraphTask;

struct Engine {
    // Throws if it is given no tensor.
    std::vector<at::Tensor> execute(const std::vector<Edge> &roots, const std::vector<at::Tensor> &inputs,
                                    bool keep_graph, bool create_graph, bool accumulate,
                                    const std::vector<Edge> &outputs);
    void thread_main(const std::shared_ptr<GraphTask> &task);
};
} // namespace torch::autograd
