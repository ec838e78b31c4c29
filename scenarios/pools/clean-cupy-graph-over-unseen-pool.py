# expect: clean
# requires: has_module cupy
# report: graph launched over a pool whose frees are not seen: CuPy's
# CuPy's pool has no hook, so a dropped input would be missed here. That is not passed in silence.
import cupy

source = cupy.ones(1024, dtype=cupy.float32)
out = cupy.negative(source)
cupy.cuda.Device().synchronize()
with cupy.cuda.Stream(non_blocking=True) as stream:
    stream.begin_capture()
    cupy.negative(source, out=out)
    stream.end_capture().launch()
stream.synchronize()
print("result:", "ok" if (out == -1).all() else "wrong")
