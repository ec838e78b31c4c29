#include "symbols/frame.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "protocol/closed_libraries.h"
#include "symbols/names.h"
#include "trace/script_frames.h"

// Former ids rest on what the next five lists take for a library.
static const char *const system_sources[] = {
    "/usr/include/*",
    "/usr/lib/*",
    "*/include/c++/*",
    "*/cuda*/include/*",
    "*/targets/*-linux/include/*",
    "*/cccl/*",
    "*/include/thrust/*",
    "*/include/cub/*",
    "*/include/crt/*",
    "*/cuda_runtime.h",
    "*.cudafe1.*",
    NULL,
};
static const char *const system_modules[] = {
    "libc.so*",  "libc-*",   "libpthread*", "libstdc++*", "libgcc_s*",
    "ld-linux*", "libasan*", "libffi*",     "libgomp*",   NULL,
};
// These make CUDA calls for their own ends. The first kind also keep streams and memory to themselves; the second make
// them for their user.
static const char *const closed_libraries[] = {
    CLOSED_COMPUTE_LIBRARIES, "libtensorflow*", "libonnxruntime*", "*xla_cuda*", NULL,
};
static const char *const frameworks[] = {
    "libstarpu*", "libtorch*",    "libc10*",      "libjax*",          "_jax.*", "cuda_plugin_extension*",
    "libmpi*",    "libopen-pal*", "libuc[mpst]*", "runtime.cpython*", NULL,
};
// Installed packages, the standard library, and what PyTorch generates.
static const char *const python_libraries[] = {
    "*site-packages/*", "*dist-packages/*",   "*lib/python3*/*",  "*lib64/python3*/*",
    "<frozen *",        "*torchinductor_*/*", "<eval_with_key>*", NULL,
};

// An interpreter that was built on this machine has its source at hand, like the user's own code.
static const char *const interpreter_modules[] = {"python*", "libpython*", "_ctypes.*", "_cffi_backend.*", NULL};

static const char *const python_packages[] = {"*site-packages/*", "*dist-packages/*", NULL};
// These do what their caller asks, on the caller's stream.
static const char *const python_conduits[] = {
    "*-packages/torch/*", "*-packages/triton/*", "*-packages/cupy/*",  "*-packages/cupyx/*",   "*-packages/numba*/*",
    "*-packages/jax*/*",  "*-packages/cuda/*",   "*-packages/numpy/*", "*-packages/_pytest/*", NULL,
};
// Other files of pytest and unittest are also called by tests.
static const char *const test_runners[] = {
    "*/_pytest/runner.py", "*/_pytest/main.py", "*/_pytest/config/__init__.py", "*/unittest/suite.py", NULL,
};
static const char *const openmp_runtimes[] = {"libgomp*", "libomp*", "libiomp*", NULL};

static bool matches(const char *name, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

bool is_system_source(const char *path) {
    return matches(path, system_sources);
}

bool frame_is_in_known_library(const struct frame *frame) {
    return matches(frame->module, closed_libraries) || matches(frame->module, frameworks);
}

bool frame_is_in_template_library(const struct frame *frame) {
    const char *name = name_qualified(frame->function).start;
    return starts_with(name, "thrust::") || starts_with(name, "cub::");
}

bool frame_is_in_system_module(const struct frame *frame) {
    return matches(frame->module, system_modules);
}

bool frame_is_in_openmp(const struct frame *frame) {
    return matches(frame->module, openmp_runtimes);
}

bool frame_is_python(const struct frame *frame) {
    return strcmp(frame->module, PYTHON_MODULE) == 0;
}

bool frame_is_interpreter(const struct frame *frame) {
    return matches(frame->module, interpreter_modules) || starts_with(frame->function, "_PyEval_");
}

// Packages make functions from text, as PyTorch does its kernels' launchers. The top level may be `python -c`.
static bool is_generated_function(const struct frame *frame) {
    return strcmp(frame->file, "<string>") == 0 && strcmp(frame->function, "<module>") != 0;
}

bool frame_is_library(const struct frame *frame) {
    if (frame_is_python(frame))
        return matches(frame->file, python_libraries) || is_generated_function(frame);
    return frame_is_in_system_module(frame) || frame_is_in_known_library(frame) || is_system_source(frame->file) ||
           frame_is_in_template_library(frame) || starts_with(name_qualified(frame->function).start, "std::");
}

bool frame_is_users(const struct frame *frame) {
    return frame->place.line && !frame_is_library(frame);
}

bool frame_is_packages(const struct frame *frame) {
    return frame_is_python(frame) && matches(frame->file, python_packages) && !matches(frame->file, python_conduits);
}

bool frame_is_runner(const struct frame *frame) {
    bool is_entry_script = !strchr(path_basename(frame->file), '.') && starts_with(frame->text, "sys.exit(");
    return frame_is_python(frame) && (is_entry_script || matches(frame->file, test_runners));
}

uint32_t frame_closed_library(const struct frame *frame) {
    uint32_t bits = 0;
    for (unsigned index = 0; closed_libraries[index]; index++)
        bits |= fnmatch(closed_libraries[index], frame->module, 0) == 0 ? 1U << index : 0;
    return bits;
}

char *frame_identifier(const struct frame *frame) {
    struct name_part name = name_identifier(frame->function);
    return alloc_format("%.*s", name.length, name.start);
}

bool frames_share_line(const struct frame *a, const struct frame *b) {
    return a->place.line && a->place.line == b->place.line && strcmp(a->file, b->file) == 0;
}
