"""Copies, contexts and serial launches."""
import numpy as np
from numba import cuda


@cuda.jit
def double(a):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        a[i] *= 2


def copies():
    a = cuda.to_device(np.ones((10, 20), dtype=np.float32))
    double[1, 1](a[0])
    a.copy_to_host(np.empty((1, 10, 20), dtype=np.float32))
    a.copy_to_host(np.empty((10, 20)))  #: error KC401


def transposed_copy():
    a = cuda.device_array((10, 20))
    a.copy_to_device(np.ones((20, 10)))  #: error KC401
    double[1, 1](a[0])


def closed_early():
    a = cuda.to_device(np.ones(100))
    double[1, 100](a)
    kept = a.copy_to_host()
    cuda.close()
    return kept, a.copy_to_host()  #: error KC402


def two_gpus():
    with cuda.gpus[0]:
        a = cuda.to_device(np.ones(100))
        double[1, 100](a)
    with cuda.gpus[1]:
        double[1, 100](a)  #: error KC403


def serial():
    a = cuda.device_array(20_000_000)
    double[1024, 256](a)
    double[1, 1](a)  #: warning KC404
