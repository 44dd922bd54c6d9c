"""One of each kind of fault that public projects have had to mend."""
import numpy as np
from numba import cuda, float32


@cuda.jit
def under_forall(a):
    a[cuda.grid(1)] = 0  #: error KC101


@cuda.jit
def on_tiny_array(a):
    a[cuda.threadIdx.x] = 0


@cuda.jit
def two_results(out):
    out[0] = 1
    out[1] = 2


@cuda.jit
def lower_bound_only(a, out):
    i = cuda.grid(1)
    if i > 0:
        out[i] = a[i - 1]  #: error KC101


@cuda.jit
def border_in_else(a, out):
    i = cuda.grid(1)
    if 0 < i < out.size - 1:  #: error KC102
        out[i] = a[i - 1] + a[i + 1]
    else:
        out[i] = 0


@cuda.jit
def inner_while(a):
    i, j = cuda.grid(1), 0
    if i < a.shape[0]:
        while j <= a.shape[1]:  #: error KC102
            a[i, j] = 0
            j += 1


@cuda.jit
def guard_on_longer(edges, widths):
    i = cuda.grid(1)
    if i < edges.size:
        widths[i] = edges[i]


@cuda.jit
def shared_by_position(a):
    tile = cuda.shared.array(32, float32)
    i = cuda.grid(1)
    if i < a.size:
        tile[i] = a[i]  #: error KC105


@cuda.jit
def fill(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] = 0


@cuda.jit
def fixed_grid(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] = 0


@cuda.jit
def fill_rows(a):
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        a[y, x] = 0


def launches():
    short, long = np.zeros(100), np.zeros(1000)
    under_forall.forall(100)(short)
    on_tiny_array[1, 32](np.zeros(4))  #: error KC201
    two_results[1, 1](np.zeros(1))  #: error KC201
    lower_bound_only[4, 32](short, np.zeros(100))
    border_in_else[4, 32](short, np.zeros(100))
    inner_while[1, 32](np.zeros((10, 10)))
    guard_on_longer[4, 32](short, np.zeros(99))  #: error KC201
    shared_by_position[4, 32](short)
    fill[(short.size + 31) // 32, 32](long)  #: error KC202


def no_stride_loop(a):
    fixed_grid[64, 256](a)  #: warning KC202


def no_configuration(a):
    fill(a)  #: error KC203


def missing_argument(a):
    guard_on_longer[1, 32](a)  #: error KC203


def long_axis_on_y():
    fill_rows[(1, 100_000), (4, 1)](cuda.device_array((100_000, 4)))  #: error KC203
