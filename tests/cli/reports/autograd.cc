#include "autograd.hh"

#include <cuda.h>
#include <stdexcept>
#include <thread>

namespace torch::autograd {
struct GraphTask {
    std::vector<at::Tensor> inputs;
};

namespace generated {
struct MmBackward0 {
    void apply(std::vector<at::Tensor> &&inputs);
};

void MmBackward0::apply(std::vector<at::Tensor> &&inputs) {
    cuMemsetD8Async(inputs[0].memory, 0, 64, static_cast<CUstream>(inputs[0].stream));
}
} // namespace generated

void Engine::thread_main(const std::shared_ptr<GraphTask> &task) {
    generated::MmBackward0().apply(std::move(task->inputs));
}

std::vector<at::Tensor> Engine::execute(const std::vector<Edge> &, const std::vector<at::Tensor> &inputs, bool, bool,
                                        bool, const std::vector<Edge> &outputs) {
    if (inputs.empty())
        throw std::runtime_error("no gradient");
    std::thread([&] { thread_main(std::make_shared<GraphTask>(GraphTask{inputs})); }).join();
    return std::vector<at::Tensor>(outputs.size());
}
} // namespace torch::autograd
