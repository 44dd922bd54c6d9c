"""Brighten an image. The grid is rounded up, and the kernel does not allow for it."""

import math

import numpy as np
from numba import cuda


@cuda.jit
def brighten(image, gain):
    row, col = cuda.grid(2)
    image[row, col] *= gain


image = cuda.to_device(np.ones((100, 150)))
grid = (math.ceil(100 / 16), math.ceil(150 / 16))
brighten[grid, (16, 16)](image, 1.5)
