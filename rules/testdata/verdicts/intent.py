"""Programs whose text shows what their author meant, beside ones that are wrong."""
import numpy as np
from numba import cuda
from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32


@cuda.jit
def product(a, b, c):
    i, j = cuda.grid(2)
    if i < c.shape[0] and j < c.shape[1]:
        total = 0.0
        for k in range(a.shape[1]):
            total += a[i, k] * b[k, j]
        c[i, j] = total


def square(a):
    blocks = (a.shape[0] + 15) // 16
    product[(blocks, blocks), (16, 16)](a, a, cuda.device_array_like(a))


@cuda.jit
def warmed_up(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= 2  #: proved


@cuda.jit
def never_in_earnest(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= 2


warmed_up[1, 1](np.zeros(2))
warmed_up[4, 256](np.zeros(1000))
never_in_earnest[1, 1](np.zeros(2))  #: error KC202


@cuda.jit
def between_rows(u, source, target):
    i = cuda.grid(1)
    if 0 < i < u.shape[1] - 1:
        u[target, i] = u[source, i - 1] + u[source, i + 1]


@cuda.jit
def within_a_row(u, row):
    i = cuda.grid(1)
    if 0 < i < u.shape[1] - 1:
        u[row, i] = u[row, i - 1] + u[row, i + 1]  #: warning KC302


@cuda.jit
def masked(u, fluid, out):
    i, j = cuda.grid(2)
    if i < u.shape[0] and j < u.shape[1] and fluid[i, j]:
        out[i, j] = u[i + 1, j]


@cuda.jit
def thresholded(u, level, out):
    i, j = cuda.grid(2)
    if i < u.shape[0] and j < u.shape[1] and level[i, j] > 0:  #: warning KC102
        out[i, j] = u[i + 1, j]


OFFSETS = np.array([0, 1, -1])


@cuda.jit
def stream(f, g):
    offsets = cuda.const.array_like(OFFSETS)
    i = cuda.grid(1)
    if i < f.shape[1]:  #: warning KC102
        for k in range(3):
            g[k, i + offsets[k]] = f[k, i]


def advance(f):
    stream[(f.shape[1] + 63) // 64, 64](f, cuda.device_array_like(f))


@cuda.jit
def noise(states, image):
    x, y = cuda.grid(2)
    if x < image.shape[0] and y < image.shape[1]:
        image[x, y] += xoroshiro128p_uniform_float32(states, y * cuda.gridsize(2)[0] + x)


def too_few_states(h, w):
    blocks = ((h + 15) // 16, (w + 15) // 16)
    noise[blocks, (16, 16)](create_xoroshiro128p_states(h * w, 1), np.zeros((h, w)))  #: warning KC201


def enough_states(h, w):
    blocks = ((h + 15) // 16, (w + 15) // 16)
    noise[blocks, (16, 16)](create_xoroshiro128p_states(256 * blocks[0] * blocks[1], 1), np.zeros((h, w)))


@cuda.jit
def blocks_collide(x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[cuda.threadIdx.x] += x[i]  #: error KC302


blocks_collide[4, 256](np.ones(1024), np.zeros(1024))


@cuda.jit
def crossed_loops(image):
    height, width = image.shape
    x0, y0 = cuda.grid(2)
    dx, dy = cuda.gridsize(2)
    for x in range(x0, width, dx):  #: warning KC103
        for y in range(y0, height, dy):
            image[x, y] = 0


@cuda.jit
def up_sweep(a, levels, n):
    i = cuda.grid(1)
    for level in range(levels):
        step = 2 << level
        if i * step + step - 1 < n:
            a[i * step + step - 1] += 1
        cuda.syncthreads()


def scan(a):
    up_sweep[1, 512](a, int(np.log2(len(a))), len(a))


@cuda.jit
def shift_then_mend(source, target, first):
    for i in range(cuda.grid(1), target.shape[0], cuda.gridsize(1)):
        target[i] = source[i - 1] + 1  #: note KC104
        if i == 0:
            target[0] = first


@cuda.jit
def shift_then_mend_the_wrong_end(source, target, first):
    i = cuda.grid(1)
    if i < 99:
        target[i] = source[i - 1] + 1  #: warning KC104
        if i == 0:
            target[99] = first


shift_then_mend[4, 32](np.zeros(100), np.zeros(100), 1.0)
shift_then_mend_the_wrong_end[4, 32](np.zeros(100), np.zeros(100), 1.0)


@cuda.jit
def rows_of_a_vector(a):
    i = cuda.grid(1)
    if i < a.shape[0]:
        a[i, 0] = 0  #: error KC106
        a[i, 1] = 0


rows_of_a_vector[1, 32](np.zeros(32))


@cuda.jit
def down_sweep(a, levels, step, n):
    i = cuda.grid(1)
    for _ in range(levels):
        if i * step + step - 1 < n:
            a[i * step + step - 1] += 1
        step >>= 1
        cuda.syncthreads()
