from numba import cuda

import elsewhere


@cuda.jit
def rejected(a: "float32[:]", m: "float32[:,:]", n):
    i, j = cuda.grid(1)
    x, y, z = m.shape
    a[0] = a[0, 0] + a[0][0] + a.shape[1]
    a[n / 2] = 0
    cuda.atomic.add(m, 0, 1)


@cuda.jit
def unseen(a: "float32[:]"):
    a[0] = elsewhere.pure(a[1])
    a[elsewhere.pure(2)] = elsewhere.table(3)[4][5]
    elsewhere.update(a)
    try:
        x = a[6]
    finally:
        pass
    a[7] = x


@cuda.jit(device=True)
def descend(a, n):
    return a[n] + descend(a, n - 1)


@cuda.jit
def recursive(a: "float32[:]"):
    a[0] = descend(a, 3)


@cuda.jit
def row_as_a_whole(m: "float32[:,:]", out: "float32[:]"):
    out[0] = m[1].argmax()


@cuda.jit
def unknown_dtype(out: "float32[:]"):
    slots = cuda.shared.array(0, elsewhere.index_type())
    out[slots[0]] = 1
