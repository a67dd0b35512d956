"""How every kernel is compiled and cached."""

import contextlib
import hashlib
import logging
import re
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching, event
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE_ROOT = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("netdesign"))

# Kernels allocate nothing, so they run without reference counts. Full fastmath would break inf.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# One integer type for positions, or numba compiles a helper again for each unsigned or literal argument.
signed = cast(Callable[[Any], int], np.int64)


@cache
def _text_with_callees(module: str) -> str:
    text = Path(__file__).with_name(f"{module}.py").read_text("utf-8")
    return text + "".join(map(_text_with_callees, re.findall(r"^from netdesign\.kernels\.(\w+)", text, re.MULTILINE)))


def _cache_folder(module: str) -> Path:
    """numba misses a change in a callee's file, so the folder is named after the callees' text too."""
    return _CACHE_ROOT / f"{module}-{hashlib.sha256(_text_with_callees(module).encode()).hexdigest()[:12]}"


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """The cache only saves time, so a damaged file or a full disk costs a compilation and never the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first imports all that it can compile, which takes longer than a small search."""
        rtsys.initialize(context)  # machine code needs only the runtime's symbols
        try:
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise any error
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code where a folder is writable."""
    compiled = numba.njit(function, fastmath={"contract"}, **_OPTIONS)
    folder = _cache_folder(function.__module__.rpartition(".")[2])
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    with contextlib.suppress(RuntimeError), warnings.catch_warnings(action="ignore"):
        compiled._cache = _Cache(function)  # as `enable_caching` does, which takes no class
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
