from numba import cuda


@cuda.jit
def double(source, target):
    i = cuda.grid(1)
    if i < source.size:
        target[i] = 2 * source[i]
