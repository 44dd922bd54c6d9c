"""Kernels that need NumPy's arrays or several threads, so Numba's simulator."""
from numba import cuda, float32, int64


@cuda.jit
def block_sum(x: "float32[8]", out: "float32[2]"):
    tile = cuda.shared.array(4, float32)
    t = cuda.threadIdx.x
    tile[t] = x[cuda.grid(1)]
    cuda.syncthreads()
    step = cuda.blockDim.x // 2
    while step:
        if t < step:
            tile[t] += tile[t + step]
        cuda.syncthreads()
        step >>= 1
    if t == 0:
        out[cuda.blockIdx.x] = tile[0]


@cuda.jit
def histogram(x: "int32[20]", bins: "int32[2,3]", extremes: "int32[3]"):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, (i % 2, x[i] % 3), 1)
        cuda.atomic.max(extremes, 0, x[i])
        cuda.atomic.min(extremes, 1, x[i])
        cuda.atomic.xor(extremes, 2, x[i])


@cuda.jit
def local_sort(x: "int64[8,4]"):
    row = x[cuda.grid(1)]
    window = cuda.local.array((2, 2), int64)
    for k in range(4):
        window[k // 2, k % 2] = row[k]
    for k in range(4):
        j = k
        while j > 0 and row[j - 1] > row[j]:
            row[j - 1], row[j] = row[j], row[j - 1]
            j -= 1
    row[0] += window[1][0]


@cuda.jit
def votes(x: "int32[8]", out: "int32[8]"):
    i = cuda.grid(1)
    positive = int(x[i] > 0)
    out[i] = cuda.syncthreads_count(positive)


@cuda.jit
def walrus(x: "int64[8]", out: "int64[8]"):
    i = cuda.grid(1)
    d = x[i] - i
    if d > 0 and (d := d * 2) > 10:
        d += 100
    while (d := d - 3) > 0:
        out[i] += d + (d := d // 2)
    out[i] += d
