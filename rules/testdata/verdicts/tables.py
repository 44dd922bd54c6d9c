"""Shared counters and tables, with and without the barriers around their use."""
import numpy as np
from numba import cuda, int32


@cuda.jit
def count_read_too_early(out):
    count = cuda.shared.array(1, int32)
    if cuda.threadIdx.x == 0:
        count[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(count, 0, 1)  #: error KC302
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = count[0]


@cuda.jit
def histogram(x, total):
    bins = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    bins[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(bins, x[cuda.grid(1)], 1)
    cuda.syncthreads()
    cuda.atomic.add(total, t, bins[t])


@cuda.jit
def flushed_too_early(x, total):
    bins = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    bins[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(bins, x[cuda.grid(1)], 1)  #: warning KC302
    cuda.atomic.add(total, t, bins[t])


@cuda.jit
def cleared_too_late(x, total):
    bins = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    bins[t] = 0  #: warning KC302
    cuda.atomic.add(bins, x[cuda.grid(1)], 1)
    cuda.syncthreads()
    cuda.atomic.add(total, t, bins[t])


@cuda.jit
def looked_up_too_early(x, total):
    table = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    table[t] = total[t]  #: warning KC302
    x[cuda.grid(1)] = table[x[cuda.grid(1)]]


@cuda.jit
def a_row_each(x, total):
    bins = cuda.shared.array((128, 4), int32)
    t = cuda.threadIdx.x
    for k in range(4):
        bins[t, k] = 0
    cuda.atomic.add(bins, (t, x[cuda.grid(1)] % 4), 1)
    for k in range(4):
        cuda.atomic.add(total, k, bins[t, k])


count_read_too_early[8, 128](np.zeros(8))
for kernel in histogram, flushed_too_early, cleared_too_late, looked_up_too_early, a_row_each:
    kernel[8, 128](np.random.randint(0, 128, 1024), np.zeros(128, np.int32))
