"""Serial code that depends on Numba's types, so is run by its CPU compiler."""
import cmath
import math
from collections import namedtuple

import numpy as np
from numba import float32, int32, njit, uint8, uint32
from numba.cuda.random import (
    init_xoroshiro128p_state,
    xoroshiro128p_jump,
    xoroshiro128p_next,
    xoroshiro128p_normal_float32,
    xoroshiro128p_normal_float64,
    xoroshiro128p_uniform_float32,
)

Point = namedtuple("Point", "x y")


@njit
def widths(x: "int32[8]", u: "uint32[8]", out: "int64[8,6]"):
    for i in range(8):
        out[i, 0] = x[i] * int32(2000000000)
        out[i, 1] = int32(x[i] * 2000000000)
        out[i, 2] = (u[i] - uint32(9)) >> 60
        out[i, 3] = u[i] - 9
        out[i, 4] = uint8(x[i]) + uint8(200)
        out[i, 5] = round(x[i] / 2) + round(float32(x[i]) * 0.3, 1) * 100


@njit
def slices(x: "int64[6]", out: "int64[13,13,2]"):
    for start in range(-8, 5):
        for stop in range(-4, 9):
            total = 0
            for step in (1, 2, -1, -3):
                for k, v in enumerate(x[start:stop:step]):
                    total = total * 3 + v + k
            out[start + 8, stop + 4, 0] = total
            out[start + 8, stop + 4, 1] = len(x[start:]) + 10 * len(x[:stop][::-1][1:]) + 100 * x[stop::-2].size


@njit
def views(a: "int64[3,4]", b: "int64[3,4]", out: "int64[8]"):
    for k in range(3):
        row = a[k] if k % 2 else b[k]
        row[k] += a[:, k][-1] + a.T[k, 1]
        a, b = b, a
    out[0] = a.flat[7] + b.T.flat[7] + a[1:, 1:3].flat[3]
    out[1] = a.reshape(2, -1)[1, 2] + a[1:].reshape((4, 2))[3, 0]
    out[2] = a[..., 1][2] + a[(1, 2)]
    out[3] = a[1, 1:].view(np.int32)[2]
    out[4], out[5], out[6], out[7] = a[2]
    b[1:, ::2] = -1
    a[0] = 1, 2, 3, 4


@njit
def complex_numbers(x: "float64[4]", out: "float64[4,8]"):
    for i in range(4):
        c = complex(x[i], 0.5 - i)
        z = 0
        for _ in range(3):
            z = z * z / 8 + c
        results = z / c, cmath.exp(c) + cmath.sqrt(c), c**2.5 + cmath.log(c), cmath.tanh(c) * abs(z) + cmath.sin(c).conjugate()
        for k, w in enumerate(results):
            out[i, 2 * k], out[i, 2 * k + 1] = w.real, w.imag


@njit
def newer_syntax(x: "int64[8]", out: "float64[8]"):
    for i in range(8):
        p = Point(x[i], i)
        d = p.x - p.y
        match i % 4:
            case 0 | 1:
                d += math.frexp(x[i] * 1.0)[1]
            case _:
                d += divmod(p[0], 3)[1] + (i in range(1, 7, 2))
        out[i] = d


@njit
def random_numbers(states: "state[2]", words: "uint64[3]", out: "float64[3]"):
    init_xoroshiro128p_state(states, 1, 42)
    words[0] = xoroshiro128p_next(states, 1)
    xoroshiro128p_jump(states, 1)
    words[1] = xoroshiro128p_next(states, -1)
    out[0] = xoroshiro128p_uniform_float32(states, 1)
    out[1] = xoroshiro128p_normal_float32(states, 1)
    out[2] = xoroshiro128p_normal_float64(states, 1)
    words[2] = states[1]["s0"]


@njit
def reductions(a: "int32[3,4]", x: "float32[5]", out: "float64[4]"):
    out[0] = a.sum() + 1000 * np.prod(a[1])
    out[1] = min(x) + a[:, 1].max() + np.min(a)
    out[2] = a.mean() + a.all() + 2 * a[0].any()
    out[3] = np.float32(x[1] + x[2]).view(np.int32)
