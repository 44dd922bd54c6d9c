import numpy as np
from kernels import double
from numba import cuda

source = cuda.to_device(np.ones(1000))
target = cuda.device_array(1000)
double[4, 256](source, target)
