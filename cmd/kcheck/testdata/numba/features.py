"""Launches whose arguments and captured values the hook must describe exactly."""
import collections
import enum
import math
from math import floor as round_down

import numba
import numpy as np
from numba import config, cuda, float32

Span = collections.namedtuple("Span", "start stop")
WINDOW = Span(1, 4)
WEIGHTS = np.array([[1, 2], [3, 4]], np.int16)
SCALE = np.float32(0.5)


class Mode(enum.IntEnum):
    ADD = 3


@cuda.jit(device=True)
def weigh(x, row):
    return x * WEIGHTS[row % 2, 1] * SCALE


@numba.njit
def halve(x):
    return x // 2


def make(shift):
    @cuda.jit
    def captured(a, out):
        i = cuda.grid(1)
        if WINDOW.start <= i < WINDOW.stop:
            out[i] = weigh(a[i], i) + shift + (i + Mode.ADD) + halve(i) + round_down(math.pi) + float32(1)

    return captured


for shift in (1, 2.5):
    make(shift)[1, 8](np.arange(5.0), np.zeros(5))


@cuda.jit
def views(even, odd, columns, sizes, z):
    i = cuda.grid(1)
    if i < sizes[0]:
        even[i] += odd[i] + columns[i, sizes[1]] + z.imag


shared = cuda.to_device(np.arange(8.0))
views[1, 8](shared[::2], shared[1::2], np.asfortranarray(np.arange(8.0).reshape(4, 2)), (4, 1), 2j)


@cuda.jit
def records(bodies):
    i = cuda.grid(1)
    if i < bodies.size:
        bodies[i].mass += bodies[i].tag


records.forall(3)(cuda.to_device(np.ones(3, np.dtype([("tag", "i1"), ("mass", "f8")], align=True))))

if not config.ENABLE_CUDASIM:
    frozen = 1

    @cuda.jit("void(float32[:], int32)")
    def declared(a, n):
        a[0] = n + frozen

    for frozen in (1, 2):
        declared[1, 1](np.zeros(1, np.float32), 7)

    @numba.vectorize(["float64(float64, float64)"], target="cuda")
    def hypot(x, y):
        return math.sqrt(x * x + y * y)

    hypot(np.arange(6.0).reshape(2, 3), 4.0)

    @numba.guvectorize(["void(float64[:], float64, float64[:])"], "(n),()->(n)", target="cuda")
    def running(x, start, out):
        for k in range(x.size):
            start += x[k]
            out[k] = start

    running(np.arange(12.0).reshape(3, 4), 1.0)
