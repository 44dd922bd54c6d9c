"""Launches whose sizes are open, so that only what the host code ties together counts."""
import math

import numpy as np
from numba import cuda


@cuda.jit
def exact(a):
    a[cuda.grid(1)] = 0  #: proved


def fits_exactly(blocks):
    exact[blocks, 64](cuda.device_array(blocks * 64))


@cuda.jit
def checked(a):
    a[cuda.grid(1)] = 0  #: proved


def asserts_a_multiple(a):
    assert a.shape[0] % 64 == 0
    checked[(a.shape[0] + 63) // 64, 64](a)


@cuda.jit
def rounded(a):
    a[cuda.grid(1)] = 0  #: warning KC101


def rounds_up(a):
    rounded[math.ceil(len(a) / 64), 64](a)


@cuda.jit
def rounded_by_count(a):
    a[cuda.grid(1)] = 0  #: warning KC101


def rounds_up_a_count(a, n):
    rounded_by_count[(n + 63) // 64, 64](a)


@cuda.jit
def floored(a):
    a[cuda.grid(1)] = 0  #: assumed


def floors_a_count(a, n):
    floored[n // 64, 64](a)


@cuda.jit
def copy(a, out):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i]


def unrelated(a, out):
    copy[(a.size + 63) // 64, 64](a, out)


def short_output(a):
    copy[(a.size + 63) // 64, 64](a, cuda.device_array(a.size - 1))  #: warning KC201


@cuda.jit
def fill(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] = 0  #: proved


def floors(a):
    fill[a.size // 64, 64](a)  #: warning KC202


def constant_grid(a):
    fill[8, 64](a)  #: warning KC202


def given_grid(a, blocks):
    fill[blocks, 64](a)


def warms_up():
    a = cuda.device_array(1000)
    fill[1, 1](a)
    fill[16, 64](a)


@cuda.jit
def plane(a):
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        a[y, x] = 0


def other_axis(a):
    rows, cols = a.shape
    plane[(math.ceil(rows / 8), math.ceil(cols / 8)), (8, 8)](a)  #: warning KC202


def right_axis(a):
    rows, cols = a.shape
    plane[(math.ceil(cols / 8), math.ceil(rows / 8)), (8, 8)](a)


@cuda.jit
def chunk(a, first):
    i = first + cuda.grid(1)
    if i < a.size:
        a[i] = 0


@cuda.jit
def prefix(a, n):
    i = cuda.grid(1)
    if i < n:
        a[i] = 0


@cuda.jit
def evens(a):
    for i in range(2 * cuda.grid(1), a.size, 2 * cuda.gridsize(1)):
        a[i] = 0


def covers_part_on_purpose():
    for first in range(0, 1000, 256):
        chunk[4, 64](np.zeros(1000), first)
    prefix[1, 64](np.zeros(1000), 50)
    evens[2, 64](np.zeros(1000))


@cuda.jit
def weighted(a, weights, use_weights):
    i = cuda.grid(1)
    if i < a.size and use_weights:
        a[i] *= weights[i]


def dummy_argument(flag):
    weighted[2, 64](np.ones(100), np.ones(1), flag)


def leaves_a_sentinel():
    n = 8
    fill[1, n](np.zeros(n + 1))  #: note KC202


@cuda.jit
def broadcast(a):
    a[cuda.threadIdx.x] = a[0]  #: note KC302


def broadcasts():
    broadcast[1, 32](np.arange(32.0))


@cuda.jit
def any_block(a):
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        a[y, x] = 0


def block_from_the_device(a):
    side = int(cuda.get_current_device().MAX_THREADS_PER_BLOCK ** 0.5)
    rows, cols = a.shape
    any_block[(math.ceil(rows / side), math.ceil(cols / side)), (side, side)](a)  #: warning KC202


@cuda.jit
def blind(a):
    a[cuda.grid(1)] = 0  #: warning KC101


def rounds_up_a_product(a, h, w):
    blind[(h * w + 63) // 64, 64](a)


@cuda.jit
def one_extent_for_both(a):
    i, j = cuda.grid(2)
    if i < a.shape[0] and j < a.shape[0]:  #: warning KC103
        a[i, j] = 0


def tells_axes_apart(a):
    one_extent_for_both[(math.ceil(a.shape[0] / 8), math.ceil(a.shape[1] / 8)), (8, 8)](a)


@cuda.jit
def halo(a):
    tile = cuda.shared.array(32, np.float64)
    t = cuda.threadIdx.x
    if t < 33:
        tile[t] = 0  #: error KC105
    cuda.syncthreads()
    for k in range(2):
        a[t] += tile[t + k]  #: flagged


def tile_too_small():
    halo[1, 33](np.zeros(33))


def floors_in_one_pass():
    a, n = np.ones(1000), 1000
    while n > 1:
        n = (n + 1) // 2
        prefix[max(1, n // 64), 64](a, n)  #: error KC202


def warms_up_then_floors():
    a = cuda.device_array(1000)
    fill[1, 1](a)
    fill[15, 64](a)  #: error KC202


def launches_the_tail_apart():
    a = cuda.device_array(1000)
    fill[15, 64](a)
    fill[1, 64](a[960:])


@cuda.jit
def padded(a):
    a[cuda.grid(1)] = 0


def pads(x):
    x = np.pad(x, (0, -len(x) % 64))
    padded[(len(x) + 63) // 64, 64](x)


def counts_registers():
    @cuda.jit("void(float32[:])")
    def never_launched(a):
        a[cuda.grid(1)] = 0  #: assumed

    return never_launched.get_regs_per_thread()
