# Plain reads beside atomic updates. Only the kernels named racy_* have a race.
from numba import cuda, int32


@cuda.jit
def racy_histogram(h: "int32[8]"):
    bins = cuda.shared.array(8, int32)
    t = cuda.threadIdx.x
    bins[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(bins, t // 2, 1)
    cuda.atomic.add(h, t, bins[t])


@cuda.jit
def histogram(h: "int32[8]"):
    bins = cuda.shared.array(8, int32)
    t = cuda.threadIdx.x
    bins[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(bins, t // 2, 1)
    cuda.syncthreads()
    cuda.atomic.add(h, t, bins[t])


@cuda.jit
def racy_flush_in_rounds(h: "int32[8]"):
    bins = cuda.shared.array(8, int32)
    t = cuda.threadIdx.x
    rounds = 0
    while rounds < 2:
        bins[t] = 0
        cuda.syncthreads()
        cuda.atomic.add(bins, t // 2, 1)
        i = t
        while i < 8:
            if bins[i] > 0:
                cuda.atomic.add(h, i, bins[i])
            i += 8
        cuda.syncthreads()
        rounds += 1


@cuda.jit
def racy_mean(total: "float32[1]", out: "float32[16]"):
    cuda.atomic.add(total, 0, 1)
    cuda.syncthreads()
    out[cuda.grid(1)] = total[0]


@cuda.jit
def racy_argmax(best: "int32[1]", found: "int32[16]"):
    i = cuda.grid(1)
    cuda.atomic.max(best, 0, i)
    if best[0] == i:
        found[i] = 1


@cuda.jit
def racy_append(count: "int32[1]", slots: "int32[16]"):
    slots[cuda.grid(1)] = count[0]
    cuda.atomic.add(count, 0, 1)


@cuda.jit
def racy_queue_length(count: "int32[1]", out: "int32[16]"):
    cuda.atomic.add(count, 0, 1)
    n = count[0]
    k = 0
    while k < n:
        k += 1
    out[cuda.grid(1)] = k


@cuda.jit
def tested_first(best: "int32[1]"):
    i = cuda.grid(1)
    if i > best[0]:
        cuda.atomic.max(best, 0, i)


@cuda.jit
def seeded(a: "int32[1]"):
    old = a[0]
    while True:
        seen = cuda.atomic.cas(a, 0, old, old * 2 + 1)
        if seen == old:
            break
        old = seen


@cuda.jit
def relaxed(distance: "int32[17]"):
    i = cuda.grid(1)
    through = cuda.local.array(1, int32)
    through[0] = distance[i] - 1
    cuda.atomic.min(distance, i + 1, through[0])


@cuda.jit
def stops_early(found: "int32[1]"):
    for k in range(4):
        if found[0]:
            return
        if k + cuda.grid(1) == 9:
            cuda.atomic.add(found, 0, 1)


@cuda.jit
def waits(arrived: "int32[2]"):
    b = cuda.blockIdx.x
    cuda.atomic.add(arrived, b, 1)
    seen = arrived[b]
    done = seen == 8
    while not done:
        if arrived[b] == 8:
            done = True


@cuda.jit
def locked(lock: "int32[1]", total: "int32[1]", out: "int32[16]"):
    while lock[0] != 0 or cuda.atomic.cas(lock, 0, 0, 1) != 0:
        pass
    cuda.atomic.add(total, 0, 1)
    out[cuda.grid(1)] = total[0]
    cuda.threadfence()
    cuda.atomic.exch(lock, 0, 0)


@cuda.jit
def flagged(ready: "int32[1]", data: "int32[1]", out: "int32[16]"):
    i = cuda.grid(1)
    if i == 0:
        data[0] = 7
        cuda.threadfence()
        cuda.atomic.exch(ready, 0, 1)
    elif ready[0]:
        cuda.threadfence()
        out[i] = data[0]


@cuda.jit
def last_block(total: "int32[1]", done: "int32[1]", out: "int32[8]"):
    is_last = cuda.shared.array(1, int32)
    cuda.atomic.add(total, 0, 1)
    cuda.threadfence()
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        is_last[0] = cuda.atomic.add(done, 0, 1) == cuda.gridDim.x - 1
    cuda.syncthreads()
    if is_last[0]:
        out[cuda.threadIdx.x] = total[0]


@cuda.jit
def only_reads(a: "int32[1]", out: "int32[16]"):
    out[cuda.grid(1)] = cuda.atomic.add(a, 0, 0) + a[0]
