"""Calls a CUDA library through ctypes, by the prototypes in its own header, so that no row is tested against itself."""
import ctypes
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

TOOLKIT = Path(os.environ.get("CUDA_HOME") or Path(shutil.which("nvcc")).parents[1])
BUFFER_BYTES = 64 << 20
PART, PARTS = map(int, sys.argv[1:3]) if len(sys.argv) > 2 else (0, 1)
refused = []


class Library:
    def __init__(self, name, header):
        in_toolkit = TOOLKIT / "lib64" / f"lib{name}.so"
        self.handle = ctypes.CDLL(str(in_toolkit) if in_toolkit.exists() else in_toolkit.name)
        command = ["g++", "-E", "-P", f"-I{TOOLKIT}/include", "-x", "c++", "-include", header, os.devnull]
        text = re.sub(r"\s+", " ", subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        # Only the first match of a name is its declaration: inline wrappers call it later.
        found = re.finditer(r"\b((?:cu|nccl)\w+) ?\(([^()]*)\) ?;", text)
        self.prototypes = {match[1]: [self.parameter(one) for one in match[2].split(",") if one.strip(" ") not in ("", "void")]
                           for match in reversed(list(found)) if hasattr(self.handle, match[1])}

    @staticmethod
    def parameter(text):
        """Its name and its type."""
        text = text.split("=")[0].strip()
        name = re.findall(r"\w+", text)[-1]
        return name, text[:text.rindex(name)].strip() + ("*" if "[" in text else "")

    def call(self, function, *values):
        arguments = [convert(value, kind) for value, (_, kind) in zip(values, self.prototypes[function], strict=True)]
        return getattr(self.handle, function)(*arguments)

    def attempt(self, function, *values):
        """For a call that the library may not support."""
        status = self.call(function, *values)
        if status:
            refused.append(f"{function}={status}")
        runtime.cudaDeviceSynchronize()
        return not status

    def __getattr__(self, function):
        def checked(*values):
            status = self.call(function, *values)
            assert status == 0, f"{function} gave {status}"

        return checked

    def create(self, function, *values, last=False):
        made = np.zeros(1, np.int64)
        getattr(self, function)(*((*values, made) if last else (made, *values)))
        return int(made[0])


def convert(value, kind):
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    if re.fullmatch(r"(const )?(float|double)", kind):
        return (ctypes.c_float if "float" in kind else ctypes.c_double)(value)
    return ctypes.c_int64(value)


runtime = Library("cudart", "cuda_runtime_api.h")
buffers = {}


def device(name, contents=None):
    """Each name has an allocation of its own, and starts well inside it so that an access before it shows."""
    if name not in buffers:
        buffers[name] = runtime.create("cudaMalloc", BUFFER_BYTES) + 4096
        runtime.cudaMemset(buffers[name], 0, BUFFER_BYTES - 4096)
    if contents is not None:
        contents = np.ascontiguousarray(contents)
        runtime.cudaMemcpy(buffers[name], contents, contents.nbytes, 1)
    runtime.cudaDeviceSynchronize()
    return buffers[name]


def new_stream():
    return runtime.create("cudaStreamCreateWithFlags", 1)


def share(items):
    """This process's part of them."""
    items = list(items)
    return items[PART * len(items) // PARTS:(PART + 1) * len(items) // PARTS]


def finish():
    print("refused:", *sorted(set(refused)))
    print("result: ok")
