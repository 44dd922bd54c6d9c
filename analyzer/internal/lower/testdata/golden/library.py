import math

import numpy as np
from numba import cuda
from numba.cuda import libdevice


@cuda.jit
def numpy_scalars(x: "float32", n: "int32", out: "float64[:]"):
    out[0] = np.iinfo(np.int32).min + np.iinfo(np.uint8).max
    out[1] = np.finfo(np.float32).eps
    out[2] = np.arctan2(x, x) + np.maximum(x, np.float32(0))
    out[3] = np.sign(n) * np.pi
    out[4] = math.radians(x) + math.modf(x)[0]


@cuda.jit
def intrinsics(x: "float32", n: "int32", out: "float64[:]"):
    out[0] = libdevice.fast_expf(x) + libdevice.rsqrtf(x)
    out[1] = libdevice.erf(x) + libdevice.erff(x)
    out[2] = libdevice.float_as_int(x) + libdevice.min(n, 3)
    out[3] = cuda.fp16.hadd(x, cuda.fp16.hsqrt(x))
    out[4] = cuda.selp(n > 0, x, cuda.fma(x, x, x))
    out[5] = cuda.float32x2(x, n).y
    out[6] = cuda.ffs(cuda.lanemask_lt())
    cuda.stcg(out, 7, cuda.ldca(out, n))
    out[8] = libdevice.j0(x)
