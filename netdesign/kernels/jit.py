"""How every kernel is compiled and cached."""

import contextlib
import hashlib
import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# numba misses a change in a callee's file, so the cache folder is named after all the kernels' text.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_CACHE_ROOT = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("netdesign"))
_CACHE = _CACHE_ROOT / f"kernels-{hashlib.sha256(_SOURCES).hexdigest()[:12]}"

# Kernels allocate nothing, so they run without reference counts. Full fastmath would break inf.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# One integer type for positions, or numba compiles a helper again for each unsigned or literal argument.
signed = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code where a folder is writable."""
    compiled = numba.njit(function, fastmath={"contract"}, **_OPTIONS)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    with contextlib.suppress(RuntimeError), warnings.catch_warnings(action="ignore"):
        compiled.enable_caching()
    numba.config.CACHE_DIR = users_folder
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A function that only kernels call. It is cached as a part of them."""
    return cast(Function, numba.njit(function, fastmath={"contract"}, no_cpython_wrapper=True, **_OPTIONS))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("netdesign."):
            self.said = True
            logging.getLogger("netdesign").info("Compiling the solvers. This happens once, on the first run.")

    def on_end(self, ended: Any) -> None:
        """numba requires this method; there is nothing to say at the end."""


event.register("numba:compile", _CompileNotice())
