from numba import cuda
import numpy as np

@cuda.jit
def twice(x):
    i = cuda.grid(1)
    if i < x.size:
        x[i] *= 2

twice[1, 32](np.arange(32))
