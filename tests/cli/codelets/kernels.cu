// Kernels of each linkage, whose host functions must not pass for codelets. Nothing is launched.
__global__ void job_kernel(int *) {}
static __global__ void job_static_kernel(int *) {}
extern "C" __global__ void job_c_kernel(int *) {}
template <class Item> __global__ void job_template_kernel(Item *) {}
namespace app {
namespace {
__global__ void job_hidden_kernel(int *) {}
} // namespace
} // namespace app
__global__ void job(float *) {}

void job(int *data) {
    app::job_hidden_kernel<<<1, 1>>>(data);
    job_kernel<<<1, 1>>>(data);
    job_static_kernel<<<1, 1>>>(data);
    job_c_kernel<<<1, 1>>>(data);
    job_template_kernel<<<1, 1>>>(data);
}

int main() {}
