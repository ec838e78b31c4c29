# cuBLASLt's layouts, epilogues, pointer modes and scales, and a product whose sum is split over a workspace.
import numpy as np
from library import BUFFER_BYTES, Library, device, finish, new_stream

FLOAT, HALF, BFLOAT, FP8 = 0, 2, 14, 28
lt = Library("cublasLt", "cublasLt.h")
handle, stream = lt.create("cublasLtCreate"), new_stream()
one, zero = np.ones(1, np.float32), np.zeros(1, np.float32)


def set_all(setter, descriptor, attributes):
    for attribute, value in attributes.items():
        getattr(lt, setter)(descriptor, attribute, np.array([value]), value.nbytes)
    return descriptor


def layout(kind, rows, columns, padding=16, by_rows=False, batches=1):
    ld = (columns if by_rows else rows) + padding
    made = lt.create("cublasLtMatrixLayoutCreate", kind, rows, columns, ld)
    return set_all("cublasLtMatrixLayoutSetAttribute", made,
                   {1: np.int32(by_rows), 5: np.int32(batches), 6: np.int64(ld * max(rows, columns) + 64)})


def pointer(name):
    return np.int64(device(name, np.ones(4096, np.float32)))


def matmul(attributes={}, kind=FLOAT, output=FLOAT, shape=(128, 48, 80), alpha=one, beta=zero, **options):
    m, n, k = shape
    desc = set_all("cublasLtMatmulDescSetAttribute", lt.create("cublasLtMatmulDescCreate", 68, FLOAT),
                   {3: np.int32(1), **attributes})
    lt.attempt("cublasLtMatmul", handle, desc, alpha, device("A"), layout(kind, k, m, **options), device("B"),
               layout(kind, k, n, **options), beta, device("C"), layout(BFLOAT if output == FP8 else output, m, n, **options),
               device("D"), layout(output, m, n, **options), 0, device("workspace"), BUFFER_BYTES // 2, stream)


for kind in FLOAT, HALF:
    for beta in zero, one:
        matmul(kind=kind, output=kind, beta=beta)
        matmul(kind=kind, output=kind, beta=beta, by_rows=True, batches=3)
        matmul(kind=kind, output=kind, beta=beta, shape=(37, 21, 55), padding=3)
        matmul(kind=kind, output=kind, beta=beta, shape=(32, 4, 32768))
    for epilogue in 2, 4, 6, 32, 36, 130, 134, 136, 152, 160, 164, 192, 208, 256, 512:
        for batches, transposes in (1, {}), (2, {}), (1, {3: np.int32(0), 4: np.int32(1)}):
            matmul({7: np.uint32(epilogue), 8: pointer("bias"), 10: np.int64(256), 11: pointer("aux"), 12: np.int64(256),
                    13: np.int64(256 * 256), **transposes}, kind, kind, (96, 96, 96), batches=batches)
    for mode in 1, 2, 3, 4:
        matmul({2: np.int32(mode)}, kind, kind, alpha=int(pointer("alpha")), beta=one if mode == 4 else int(pointer("beta")))
for output in BFLOAT, FP8:
    for mode in 0, 3, 4:
        scales = {17: pointer("a scale"), 18: pointer("b scale"), 31: np.int32(mode), 32: np.int32(mode)}
        if output == FP8:
            scales |= {20: pointer("d scale"), 21: pointer("maximum")}
        matmul({7: np.uint32(4), 8: pointer("bias"), **scales}, FP8, output, (128, 128, 256))

for beta in zero, one:
    lt.attempt("cublasLtMatrixTransform", handle, lt.create("cublasLtMatrixTransformDescCreate", FLOAT), one, device("A"),
               layout(FLOAT, 40, 24), beta, device("B"), layout(FLOAT, 40, 24), device("C"), layout(HALF, 40, 24, by_rows=True),
               stream)
finish()
