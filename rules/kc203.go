package rules

import "kcheck/internal/model"

var invalidLaunch = defineHostFault(model.InvalidLaunch, Rule{
	Code:    "KC203",
	Name:    "invalid-launch",
	Summary: "Numba or the CUDA driver rejects the launch.",
	Doc: "A launch needs a grid and a block size, each an int or a tuple of up to three ints, and one argument for each " +
		"parameter. A float is rejected even if it is whole, and so is a list.\n\n" +
		"Every axis must be at least 1. A block holds at most 1024 threads, and 64 along z. A grid has at most 65535 " +
		"blocks along y and z. Dynamic shared memory is limited to 48 KiB.\n\n" +
		"A launch inside `pytest.raises`, `assertRaises` or a `try` that would catch the error is not reported.",
	Bad: `import numpy as np
from numba import cuda


@cuda.jit
def double(values):
    i = cuda.grid(1)
    if i < values.size:
        values[i] *= 2


values = cuda.to_device(np.ones(1000, dtype=np.float32))
double[values.size / 128 + 1, 128](values)
`,
	Good: `import numpy as np
from numba import cuda


@cuda.jit
def double(values):
    i = cuda.grid(1)
    if i < values.size:
        values[i] *= 2


values = cuda.to_device(np.ones(1000, dtype=np.float32))
double[(values.size + 127) // 128, 128](values)
`,
})
