"""Kernels that mean the same in plain Python 3.4: flat lists, no overflow."""
import math
from numba import cuda


@cuda.jit(device=True)
def clamp(x, low=-2, high=5):
    if x < low:
        return low
    if x > high:
        return high
    return x


@cuda.jit(device=True)
def split(x, width):
    return x // width, x % width


@cuda.jit(device=True)
def find(a, wanted):
    for k in range(len(a)):
        if a[k] == wanted:
            return k
    return -1


@cuda.jit
def floor_arithmetic(x: "int64[8]", y: "int64[8]", out: "int64[48]"):
    i = cuda.grid(1)
    a, b = x[i], y[i] * 2 + 1
    out[6 * i], out[6 * i + 1] = split(a, b)
    out[6 * i + 2] = (a << 3) ^ (b >> 1) | ~a & 5
    out[6 * i + 3] = abs(a) ** 3 - a**2
    out[6 * i + 4] = min(a, b, 3) * max(a, b)
    out[6 * i + 5] = clamp(a) + clamp(b, -2, 1)


@cuda.jit
def swaps(x: "int64[8]", out: "int64[24]"):
    i = cuda.grid(1)
    a, b, c = x[i], 1, 2
    for _ in range(i):
        a, b, c = b, c + a, a
    pair = a, b
    pair = pair[1], pair[0] - c
    a = b = a + 1
    out[3 * i], out[3 * i + 1], out[3 * i + 2] = pair[0], pair[1], a + b


@cuda.jit
def jumps(x: "int64[8]", out: "int64[24]"):
    i = cuda.grid(1)
    total = 0
    for k in range(7, i - 1, -2):
        if x[k] % 3 == 0:
            continue
        if x[k] > 12:
            break
        for m in range(k):
            if m == 2:
                break
            total += x[m]
        else:
            total *= 2
    else:
        total += 1000
    n = i
    while n != 1:
        if n == 0:
            break
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        total += 1
    else:
        total = -total
    out[3 * i], out[3 * i + 1], out[3 * i + 2] = total, k, find(x, x[-1 - i] if i % 2 else 99)


@cuda.jit
def carried(x: "int64[8]", out: "float64[16]"):
    i = cuda.grid(1)
    mean = 0
    for k in range(i + 1):
        if k > 0:
            mean += (x[k] - previous) / 4
        previous = x[k]
        k = k * 2
    out[2 * i], out[2 * i + 1] = mean, previous + k


@cuda.jit
def logic(x: "int64[8]", out: "int64[40]"):
    i = cuda.grid(1)
    out[5 * i] = 1 if i + 1 < len(x) and x[i + 1] > x[i] else 2
    out[5 * i + 1] = (x[i] % 3 or 7) + (i % 2 and x[i])
    out[5 * i + 2] = 1 if 0 < i <= 5 < x[i] else 0
    out[5 * i + 3] = 1 if i in (1, 4, 6) or not x[i] > 0 else 0
    out[5 * i + 4] = (10, 20, 30)[i % 3 - 1]


@cuda.jit
def iteration(x: "int64[8]", y: "int64[5]", out: "int64[8]"):
    i = cuda.grid(1)
    total = 0
    for k, v in enumerate(x, 1):
        total += k * v
    for a, b in zip(x, y):
        total -= a * b
    for dx, dy in ((0, 1), (2, -3)):
        total += dx * i + dy
    for a, b in zip(range(i, 20, 3), y):
        total += a * b
    out[i] = total


@cuda.jit
def closures(x: "int64[8]", out: "int64[8]"):
    i = cuda.grid(1)
    scale = 2

    def scaled(v, offset=1):
        return v * scale + offset

    twice = lambda f, v: f(f(v))
    scale = i
    out[i] = twice(scaled, x[i]) + scaled(offset=5, v=i)


@cuda.jit
def floats(x: "float64[8]", out: "float64[32]"):
    i = cuda.grid(1)
    v = x[i]
    out[4 * i] = math.sqrt(abs(v)) + math.sin(v) * math.exp(v / 8) + math.atan2(v, 2.0)
    out[4 * i + 1] = math.floor(v) + math.ceil(v) * 10 + int(v) * 100
    out[4 * i + 2] = v // 0.75 + v**2 * 10**-2
    out[4 * i + 3] = math.pi * float(i) / 3
