"""Sizes that a command line is made to check, and threads that wait for theirs."""
import argparse
import threading

import numpy as np
from numba import cuda


@cuda.jit
def scale(a):
    a[cuda.grid(1)] *= 2


@cuda.jit
def scale_unchecked(a):
    a[cuda.grid(1)] *= 2  #: warning KC101


def whole_blocks(text):
    if int(text) % 256:
        raise argparse.ArgumentTypeError(text)
    return int(text)


parser = argparse.ArgumentParser()
parser.add_argument("tested", type=int)
parser.add_argument("listed", type=int, choices=[512, 1024])
parser.add_argument("converted", type=whole_blocks)
parser.add_argument("unchecked", type=int)
args = parser.parse_args()
if args.tested % 256:
    parser.error("not whole blocks")
for n in args.tested, args.listed, args.converted:
    scale[(n + 255) // 256, 256](cuda.device_array(n))
scale_unchecked[(args.unchecked + 255) // 256, 256](cuda.device_array(args.unchecked))

state, ready = {"data": np.zeros(1)}, threading.Event()


def work():
    ready.wait()
    scale[1, 64](state["data"])


threading.Thread(target=work).start()
state["data"] = np.zeros(64)
ready.set()


@cuda.jit
def record(history, step):
    history[step, cuda.threadIdx.x] = 0


def until_the_frames_end(frames):
    history = cuda.device_array((100, 64))
    for step in range(1000):
        try:
            next(frames)
        except StopIteration:
            break
        record[1, 64](history, step)


class Checked:
    def __init__(self, a):
        self.load(a)

    def load(self, a):
        if len(a) % 256:
            raise ValueError(len(a))
        self.a = cuda.to_device(a)

    def step(self):
        scale[(len(self.a) + 255) // 256, 256](self.a)


@cuda.jit
def clear(a):
    a[cuda.threadIdx.x] = 0  #: assumed


class Shrinker(threading.Thread):
    def run(self):
        state["rows"] = np.zeros(64)


state["rows"] = np.zeros(128)
Shrinker().start()
clear[1, 128](state["rows"])


def reads_whole_blocks(path):
    a = np.fromfile(path, np.float32, count=4096)
    scale[(a.size + 255) // 256, 256](a)
    raw = open(path, "rb").read()
    raw += b"\0" * (-len(raw) % 256)
    b = np.frombuffer(raw, np.uint8)
    scale[(b.size + 255) // 256, 256](b)


class Sized:
    blocks = 0

    def resize(self, blocks):
        self.blocks = blocks

    def apply(self):
        scale[self.blocks, 256](cuda.device_array(self.blocks * 256))
