"""Names for array types. Kernels take float64 and uint32 only, so that each compiles once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]


def indices(values: Any) -> Ints:
    """Positions for a kernel. Unsigned, because numba tests each signed index for wrapping around."""
    return np.ascontiguousarray(values, dtype=np.uint32)


def floats(values: Any) -> Floats:
    """A fresh, writable, contiguous copy for a kernel."""
    return np.array(values, dtype=np.float64, order="C")


def offsets(counts: Any) -> Ints:
    """Where each run starts, and where the last one ends."""
    return indices(np.concatenate([[0], np.cumsum(counts)]))


def sum_by(positions: Ints, values: Floats, size: int) -> Floats:
    """The sum of `values` at each of `size` positions."""
    return np.bincount(positions, values, size).astype(np.float64, copy=False)
