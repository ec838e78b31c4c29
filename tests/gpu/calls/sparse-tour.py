# cuSPARSE's generic products, solvers and conversions, on a triangular matrix with empty rows in each format.
import numpy as np
from library import Library, device, finish, new_stream

N, WIDTH, FLOAT, INDEX = 96, 8, 0, 2
sparse = Library("cusparse", "cusparse.h")
handle, size = sparse.create("cusparseCreate"), np.zeros(1, np.uint64)
sparse.cusparseSetStream(handle, new_stream())
one, zero, two = (np.full(1, value, np.float32) for value in (1, 0, 2))
pattern = np.tril(np.arange(N * N).reshape(N, N) % 7 == 0) | np.eye(N, dtype=bool)


def matrix(name, form="Csr", mask=pattern):
    rows, columns = (indices.astype(np.int32) for indices in np.nonzero(mask))
    offsets = np.searchsorted(rows, np.arange(N + 1)).astype(np.int32)
    arrays = (device(f"{name} rows", rows if form == "Coo" else offsets), device(f"{name} columns", columns),
              device(f"{name} values", np.ones(len(rows), np.float32)))
    return sparse.create(f"cusparseCreate{form}", N, N, len(rows), *arrays, *[INDEX] * (1 if form == "Coo" else 2), 0, FLOAT)


def vector(name):
    return sparse.create("cusparseCreateDnVec", N, device(name, np.ones(N, np.float32)), FLOAT)


def dense(name, rows, columns, order=1):
    values = device(name, np.ones(N * (N + 8), np.float32))
    return sparse.create("cusparseCreateDnMat", rows, columns, (rows if order == 1 else columns) + 8, values, FLOAT, order)


def with_buffer(function, *arguments, steps=("_preprocess", "")):
    sparse.call(f"{function}_bufferSize", handle, *arguments, size)
    for step in steps:
        sparse.attempt(function + step, handle, *arguments, *[device("buffer")] * (step != "_solve"))


holed = pattern & (np.arange(N) % 5 != 0)[:, None]
for form in "Csr", "Csc", "Coo":
    for operation in 0, 1:
        for beta in zero, one, two:
            with_buffer("cusparseSpMV", operation, two, matrix("A", form, holed), vector("x"), beta, vector("y"), FLOAT, 0)
            for order in 1, 2:
                with_buffer("cusparseSpMM", operation, 0, two, matrix("A", form, holed), dense("B", N, WIDTH, order), beta,
                            dense("C", N, WIDTH, order), FLOAT, 0)
    with_buffer("cusparseSparseToDense", matrix("A", form), dense("C", N, N), 0, steps=[""])
blocks = device("blocks", np.tile(np.array([0, 2], np.int32), N // 16))
ell = sparse.create("cusparseCreateBlockedEll", N, N, 16, 32, blocks, device("A values"), INDEX, 0, FLOAT)
with_buffer("cusparseSpMM", 0, 0, two, ell, dense("B", N, 16), zero, dense("C", N, 16), FLOAT, 0, steps=[""])
with_buffer("cusparseSDDMM", 0, 0, two, dense("A", N, WIDTH), dense("B", WIDTH, N), two, matrix("C"), FLOAT, 0)
with_buffer("cusparseSpSV", 0, two, matrix("A"), vector("x"), vector("y"), FLOAT, 0,
            sparse.create("cusparseSpSV_createDescr"), steps=["_analysis", "_solve"])
with_buffer("cusparseSpSM", 0, 0, two, matrix("A"), dense("B", N, WIDTH), dense("C", N, WIDTH), FLOAT, 0,
            sparse.create("cusparseSpSM_createDescr"), steps=["_analysis", "_solve"])
with_buffer("cusparseDenseToSparse", dense("A", N, N), matrix("C", mask=np.ones((N, N))), 0, steps=["_analysis", "_convert"])

some = sparse.create("cusparseCreateSpVec", N, 10, device("indices", np.arange(0, 90, 9, dtype=np.int32)), device("values"),
                     INDEX, 0, FLOAT)
sparse.attempt("cusparseGather", handle, vector("y"), some)
sparse.attempt("cusparseScatter", handle, some, vector("y"))
sparse.cusparseSetPointerMode(handle, 1)
with_buffer("cusparseSpVV", 0, some, vector("y"), device("result"), FLOAT, steps=[""])
with_buffer("cusparseSpMV", 0, device("alpha", two), matrix("A"), vector("x"), device("beta", two), vector("y"), FLOAT, 0)
finish()
