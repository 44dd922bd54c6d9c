from numba import cuda

from another_package import limits

WIDTH = unread()
config = unread()


@cuda.jit(device=True)
def first(row):
    return row[0]


@cuda.jit
def by_use(table, rows, scale, n, out):
    i = cuda.grid(1)
    if i < n and scale > 0:
        out[i * WIDTH] = first(table[rows[i]]) * scale


@cuda.jit
def by_shape(image, volume, dims):
    height, width = image.shape
    nx, ny = dims
    image[nx, ny] = volume.shape[2]


@cuda.jit
def by_field(particles, out):
    out[particles[config.start].cell] = particles[0].position[1]


@cuda.jit
def partly_known(typed: "int32[...]", ranked: "unknown[:,:]"):
    typed[0, ranked[0, 0]] = 1


@cuda.jit
def never_rejected(a: "float32[:]", index, b):
    a[index[0]] = b[0, 1] + b.shape[1]
    if WIDTH:
        a[0, 0] = 1


@cuda.jit
def shape_from_unknown(a: "float32[:]", dims):
    tile = cuda.shared.array(config, a.dtype)
    tile[1, 2] = a.reshape(dims)[3, 4]


@cuda.jit(device=True)
def deposit(i, values, weight):
    cuda.atomic.add(values.imag, i, weight)


@cuda.jit
def objects(state, settings, operands):
    state.count += settings.size + settings.margin
    deposit(limits.FIRST, *operands)


@cuda.jit
def integer_or_not(samples, bins, width, height):
    row = cuda.grid(1) // width
    if row < height:
        bins[int(samples[row])] = 1
