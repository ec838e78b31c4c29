# parts: 10
# Every function of cuBLAS and of cuSOLVER's dense API that queues work, with arguments chosen by the parameters' names.
import re

import numpy as np
from library import BUFFER_BYTES, Library, device, finish, new_stream, share

LD, BATCHES, WORKSPACE = 104, 3, BUFFER_BYTES // 2
STRIDE = LD * LD + 16
TYPES = {"float": np.float32, "double": np.float64, "cuComplex": np.complex64, "cuDoubleComplex": np.complex128,
         "__half": np.float16, "__nv_bfloat16": np.float16, "int64_t": np.int64, "int": np.int32, "void": np.float32}
SETTINGS = [
    dict(m=70, n=45, k=33, transa=0, transb=1, trans=0, uplo=0, side=0, mode=0, diag=0, beta=0, incx=2, incy=3, jobz=1,
         jobu=ord("A"), jobvt=ord("S"), econ=0, on_device=False),
    dict(m=29, n=27, k=19, transa=1, transb=0, trans=1, uplo=1, side=1, mode=1, diag=1, beta=3, incx=1, incy=-1, jobz=0,
         jobu=ord("N"), jobvt=ord("N"), econ=1, on_device=True),
    dict(m=96, n=96, k=96, transa=0, transb=0, trans=0, uplo=1, side=0, mode=0, diag=0, beta=1, incx=1, incy=1, jobz=1,
         jobu=ord("S"), jobvt=ord("A"), econ=1, on_device=False),
]
ALWAYS = dict(kl=3, ku=5, nrhs=4, batchCount=BATCHES, batchSize=BATCHES, algo=-1, params=0)
SCALARS = {"alpha", "beta", "c", "s", "a", "b", "d1", "d2", "x1", "y1", "param", "result"}
SKIPPED = r"Create|Destroy|[SG]et[A-Z]|Logger|Xerbla|bufferSize|Grouped|Uint8|IRS|gesv$|gels|Tolerance"
# These take ranges, second matrices or results on the host, which no name tells.
NOT_ARRANGED = r"vdx|gv[dj]|gesvda|gesvdr|geev|larft|laswp|or[gm][bt]r|un[gm][bt]r|sytr[si]|gebrd|[ye]trd"

blas, solver = Library("cublas", "cublas_api.h"), Library("cusolver", "cusolverDn.h")
stream = new_stream()
blas_handle, solver_handle = blas.create("cublasCreate_v2"), solver.create("cusolverDnCreate")
blas.cublasSetStream_v2(blas_handle, stream)
blas.cublasSetWorkspace_v2(blas_handle, device("handle's workspace"), WORKSPACE)
solver.cusolverDnSetStream(solver_handle, stream)
jacobi = {"syevjInfo_t": solver.create("cusolverDnCreateSyevjInfo"), "gesvdjInfo_t": solver.create("cusolverDnCreateGesvdjInfo"),
          "cusolverDnParams_t": solver.create("cusolverDnCreateParams")}
indices = np.arange(LD)
DOMINANT = 1 / (2 + indices[:, None] + indices) + np.diag(LD + indices)


def element_type(kind):
    return TYPES[re.findall(r"\w+", kind.replace("const", ""))[0]]


def filled(name, kind, count):
    return device(name, np.resize(DOMINANT, count).astype(element_type(kind)))


def pointer_for(function, name, kind, setting):
    if name in SCALARS:
        values = np.full(5, {"beta": setting["beta"], "param": -1}.get(name, 2), element_type(kind))
        return device(name, values) if setting["on_device"] else values
    if name in ("bufferOnHost", "h_err_sigma") or (name == "info" and re.search("(getrs|geqrf)Batched", function)):
        return np.zeros(WORKSPACE, np.uint8)
    if kind.count("*") == 2:
        return device(name, np.array([filled(f"{name}{i}", kind, LD * LD) for i in range(BATCHES)]))
    if re.search("piv|^P$", name):
        order = setting["n"]
        return device(name, np.tile(np.arange(1, order + 1), BATCHES).astype(element_type(kind)))
    return device(name) if re.search("[wW]ork|buffer|[iI]nfo", name) else filled(name, kind, BATCHES * STRIDE)


def value_for(function, name, kind, setting):
    if name == "handle":
        return solver_handle if function.startswith("cusolver") else blas_handle
    if kind in jacobi:
        return jacobi[kind]
    if "*" in kind:
        return pointer_for(function, name, kind, setting)
    if kind == "cublasComputeType_t":
        return 68
    if kind.startswith("cudaDataType"):
        return 4 if function.startswith("cublasC") and "Copy" not in function else 0
    if re.search("gesvdj|evj", function) and "Batched" in function and name in "mn":
        return min(setting[name], 32)
    if re.search("[mg]qr", function) and name == "k":
        return min(setting["m"], setting["n"]) - 2
    if (name, function[-12:]) == ("nrhs", "potrsBatched"):
        return 1
    if name == "trans" and "unmqr" in function:
        return 2 * setting[name]
    if "matinv" in function and name == "n":
        return 20
    sizes = {"ld": LD, "stride": STRIDE, "lwork": WORKSPACE // 16, "workspaceInBytes": WORKSPACE}
    sized = [size for start, size in sizes.items() if name.lower().startswith(start.lower())]
    return sized[0] if sized else {**ALWAYS, **setting}[name]


def is_wanted(function, parameters):
    return parameters and parameters[0][0] == "handle" and not re.search(f"{SKIPPED}|{NOT_ARRANGED}", function)


functions = [(library, function) for library in (blas, solver) for function, parameters in library.prototypes.items()
             if is_wanted(function, parameters) and (library is blas) == function.startswith("cublas")]
for library, function in share(sorted(functions, key=lambda pair: re.sub(r"^(cublas|cusolverDn).", "", pair[1]))):
    for setting in SETTINGS[1:2] if function.endswith("_64") else SETTINGS:
        blas.cublasSetPointerMode_v2(blas_handle, setting["on_device"])
        library.attempt(function, *(value_for(function, *parameter, setting) for parameter in library.prototypes[function]))
finish()
