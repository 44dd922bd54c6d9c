"""Guards against a count, judged by the count that the grid is rounded up from."""
from numba import cuda


@cuda.jit
def inclusive(a, n):
    i = cuda.grid(1)
    if i <= n:  #: warning KC102
        a[i] = 0


@cuda.jit
def fence_posts(posts, n):
    i = cuda.grid(1)
    if i <= n:
        posts[i] = 0  #: assumed if n < posts.shape[0]


@cuda.jit
def next_offset(offsets, n):
    i = cuda.grid(1)
    if i < n:
        offsets[i + 1] = 0  #: assumed if n < offsets.shape[0]


def run_1d(a, settings):
    n = settings.count()
    inclusive[(n + 63) // 64, 64](a, n)
    fence_posts[(n + 1 + 63) // 64, 64](a, n)
    next_offset[(n + 63) // 64, 64](a, n)


@cuda.jit
def straight(a, rows, cols):
    i, j = cuda.grid(2)
    if i < rows and j < cols:
        a[i, j] = 0


@cuda.jit
def crossed(a, rows, cols):
    i, j = cuda.grid(2)
    if i < cols and j < rows:  #: warning KC103
        a[i, j] = 0


@cuda.jit
def either(a, rows, cols):
    i, j = cuda.grid(2)
    if i < rows or j < cols:  #: warning KC102
        a[i, j] = 0


def run_2d(a, settings):
    rows, cols = settings.rows(), settings.cols()
    blocks = (rows // 16 + 1, cols // 16 + 1)
    straight[blocks, (16, 16)](a, rows, cols)
    crossed[blocks, (16, 16)](a, rows, cols)
    either[blocks, (16, 16)](a, rows, cols)
