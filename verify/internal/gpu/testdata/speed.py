"""Prints the milliseconds that each kernel takes under Numba, as JSON."""

import json

import numpy as np
from numba import cuda, float32

TILE = 16
REPEATS = 20


@cuda.jit
def copy(source, target):
    i = cuda.grid(1)
    if i < target.shape[0]:
        target[i] = source[i]


@cuda.jit
def volume_copy(source, target):
    col, row, plane = cuda.grid(3)
    if plane < target.shape[0] and row < target.shape[1] and col < target.shape[2]:
        target[plane, row, col] = source[plane, row, col]


@cuda.jit
def stencil(source, target):
    col, row = cuda.grid(2)
    if 0 < row < source.shape[0] - 1 and 0 < col < source.shape[1] - 1:
        target[row, col] = float32(0.2) * (
            source[row, col]
            + source[row - 1, col]
            + source[row + 1, col]
            + source[row, col - 1]
            + source[row, col + 1]
        )


@cuda.jit
def matmul(left, right, product):
    left_tile = cuda.shared.array((TILE, TILE), float32)
    right_tile = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    x = cuda.threadIdx.x
    y = cuda.threadIdx.y
    total = float32(0)
    for tile in range(left.shape[1] // TILE):
        left_tile[y, x] = left[row, tile * TILE + x]
        right_tile[y, x] = right[tile * TILE + y, col]
        cuda.syncthreads()
        for k in range(TILE):
            total += left_tile[y, k] * right_tile[k, x]
        cuda.syncthreads()
    product[row, col] = total


def ones(shape):
    return cuda.to_device(np.ones(shape, np.float32))


def run_copy(source, target):
    copy[2**20, 256](source, target)


def run_volume_copy(source, target):
    volume_copy[(16, 128, 256), (32, 4, 2)](source, target)


def run_stencil(source, target):
    stencil[(512, 2048), (32, 8)](source, target)


def run_matmul(left, right, product):
    matmul[(256, 256), (TILE, TILE)](left, right, product)


def milliseconds(run, *arrays):
    # The first launch compiles. The rest queue up, which hides Python's time.
    start, end = cuda.event(), cuda.event()
    run(*arrays)
    run(*arrays)
    start.record()
    for _ in range(REPEATS):
        run(*arrays)
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / REPEATS


line, cube, plane, square = 2**28, (512, 512, 512), (16384, 16384), (4096, 4096)
times = {
    "copy": milliseconds(run_copy, ones(line), ones(line)),
    "volume_copy": milliseconds(run_volume_copy, ones(cube), ones(cube)),
    "stencil": milliseconds(run_stencil, ones(plane), ones(plane)),
    "matmul": milliseconds(run_matmul, ones(square), ones(square), ones(square)),
}
print(json.dumps(times))
