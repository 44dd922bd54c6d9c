from numba import cuda, float32, guvectorize, int32, vectorize
from numba.cuda.random import xoroshiro128p_uniform_float32

TABLE = "float32[4]"
SIZE = "int64"


@cuda.jit
def views(a: "float32[:,:]", u: "uint32"):
    i = cuda.grid(1)
    row = a[i]
    i += 1
    row[i] = a[:, 2][u] + a.T[3, 4] + a.flat[5]
    a[0, 1:] = row[1:-1][0]


@cuda.jit
def swapped(a: "float32[:]", b: "float32[:]"):
    for step in range(3):
        b[step] = a[step]
        a, b = b, a


@cuda.jit
def records(p: "particle[:]", z: "complex64[:]"):
    i = cuda.grid(1)
    p[i].position[2] = p[i]["mass"] + p[i][-1][0]
    z[i] = z[i].conjugate()


@cuda.jit
def spaces(out: "float32[:]"):
    dynamic = cuda.shared.array(0, dtype=float32)
    local = cuda.local.array((2, SIZE), int32)
    out[0] = dynamic[1] + local[1, 2] + cuda.const.array_like(TABLE)[3]


@cuda.jit
def cooperation(a: "int32[:]"):
    total = cuda.shfl_down_sync(0xFFFFFFFF, a[cuda.laneid], 1)
    votes = cuda.ballot_sync(cuda.activemask(), total > 0)
    cuda.syncwarp()
    cuda.atomic.compare_and_swap(a, 0, cuda.popc(votes))
    cuda.threadfence()
    cuda.cg.this_grid().sync()
    a[1] = cuda.syncthreads_count(total)


@cuda.jit
def random(states, out):
    out[0] = xoroshiro128p_uniform_float32(states, cuda.threadIdx.x)


@guvectorize("(m,n),(n),()->()")
def gufunc(a: "float32[:,:]", x: "float32[:]", scale: "float32", out: "float32[:]"):
    out[0] = a[0, 1] * x[1] * scale


@vectorize
def elementwise(x: "float32", y: "float32"):
    if x > y:
        return x
    return y
