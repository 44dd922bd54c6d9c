from numba import cuda, float32

TILE = 16
PERIODIC = False


@cuda.jit(device=True)
def inside(i, n):
    return 0 <= i < n


@cuda.jit(device=True)
def clamp(i, n, low=0):
    if i < low:
        return low
    if i >= n:
        return n - 1
    return i


@cuda.jit
def guarded(a: "float32[:,:]", out: "float32[:,:]"):
    i, j = cuda.grid(2)
    if not inside(i, a.shape[0]) or j >= a.shape[1]:
        return
    out[i, j] += a[clamp(i - 1, n=len(a)), -1]


@cuda.jit
def short_circuit(a: "int32[:]", n: "int64"):
    i = cuda.threadIdx.x
    if i < n and a[i] > 0:
        a[i] = a[i - 1] if i > 0 else 0


@cuda.jit
def grid_stride(a: "float32[:]", total: "float64[:]"):
    acc = 0
    i = cuda.grid(1)
    while i < a.size:
        acc += a[i]
        i += cuda.gridsize(1)
    cuda.atomic.add(total, 0, acc)


@cuda.jit
def reduction(a: "float32[:]"):
    tile = cuda.shared.array(TILE, float32)
    t = cuda.threadIdx.x
    step = cuda.blockDim.x // 2
    while step > 0:
        if t < step:
            tile[t] += tile[t + step]
        cuda.syncthreads()
        step //= 2
    a[cuda.blockIdx.x] = tile[0]


@cuda.jit
def search(a: "int64[:]", out: "int64[:]"):
    for k in range(len(a)):
        if a[k] == 0:
            continue
        if a[k] < 0:
            break
    else:
        k = -1
    out[0] = k


@cuda.jit
def folded(a: "float32[:]", weights: "None"):
    i = cuda.grid(1)
    assert i < a.size
    if weights is not None:
        a[i] *= weights[i]
    if PERIODIC:
        i %= 4
    if a.ndim == 2:
        a[i, 0] = 0
    else:
        a[i] = 1
