"""Kernels whose types or callees no launch gives."""
import math
import os

import numba
import numpy as np
from numba import cuda


@cuda.jit
def may_be_nan(a, keys):
    i = cuda.grid(1)
    if i < keys.size:
        x = keys[i]
        if not (x < 0 or x >= a.size):
            keys[i] = a[int(x)]  #: unknown


@cuda.jit
def floored_scalar(a, x):
    if not (x < 0 or x >= a.size):
        cuda.atomic.add(a, int(math.floor(x)), 1)  #: unknown


@cuda.jit
def used_as_an_index_too(a, keys):
    i = cuda.grid(1)
    if i < keys.size:
        x = keys[i]
        if not (x < 0 or x >= a.size):
            keys[i] = a[int(x)] + a[x]  #: proved


@cuda.jit
def debugged(a):
    i = cuda.grid(1)
    if i == 0:
        from pdb import set_trace
        set_trace()
    a[i] = 0  #: warning KC101


@cuda.jit
def nested_in_a_record(particles, n):
    i = cuda.grid(1)
    if i < particles.size:
        p = particles[i]
        for k in range(len(p.position)):
            p.position[k] = 0  #: proved
        for k in range(n):
            p.velocity[k] = 0  #: assumed if n <= particles[0].velocity.shape[0]


@cuda.jit
def any_rank(a):
    size = 1
    for axis in range(a.ndim):
        size *= a.shape[axis]
    i = cuda.grid(1)
    if i < size:
        breakpoint()
        a.flat[i] = 0  #: proved


@cuda.jit
def allocates(out):
    weights = np.ones(3)
    scratch = np.empty((2, 4), dtype=np.float32)
    for k in range(4):
        scratch[1, k] = 0  #: proved
        weights[k] = 0  #: warning KC105


def make_scatter(append):
    @cuda.jit(device=True)
    def visit(i, points, *columns):
        append(points[i], *columns)  #: proved

    @cuda.jit
    def scatter(points, *columns):
        i = cuda.grid(1)
        if i < points.size:
            visit(i, points, *columns)

    return scatter


if os.environ.get("MODE") == "wrap":
    @cuda.jit(device=True)
    def limit(i, n):
        return i % n
else:
    @cuda.jit(device=True)
    def limit(i, n):
        return min(i, n - 1)


@cuda.jit
def either_function(a, out):
    i = cuda.grid(1)
    if i < out.size and a.size > 0:
        out[i] = a[limit(i, a.size)]  #: proved


class Box:
    def get_fold(self):
        pass


class Periodic(Box):
    def get_fold(self):
        def fold(a, i):
            return a[i % a.size]  #: proved
        return fold


class Walled(Box):
    def get_fold(self):
        def fold(a, i):
            return a[min(i, a.size)]  #: warning KC102
        return fold


def make_gather(box):
    fold = numba.njit(box.get_fold())

    @cuda.jit
    def gather(a):
        i = cuda.grid(1)
        if i <= a.size and a.size > 0:
            if fold(a, i) > 0:
                cuda.atomic.add(a, 0, 1)

    return gather


class Flat:
    def get_last(self):
        return lambda a: a[1]  #: proved


class Deep:
    def get_last(self):
        return lambda a: a[2]  #: assumed


def class_out_of_sight():
    last = numba.njit(load_space().get_last())

    @cuda.jit
    def read(a):
        a[0] = last(a)

    read[1, 1](np.zeros(2))
