"""Compile a kernel for each rule and shape, and cache it on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import register_jitable
from numpy.typing import ArrayLike, NDArray

from oddsproof.perceptron.kernels.cache import KernelCache

CACHE_LINE_BYTES = 64


@cache
def _register_once(function: Callable[..., Any]) -> None:
    register_jitable(forceinline=True, error_model="numpy", no_cfunc_wrapper=True)(function)


def register_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Make `function` callable from kernels, and return it unchanged."""
    _register_once(function)
    return function


def compile_kernel[Function: Callable[..., Any]](kernel: Function, *shape: object) -> Function:
    """Return a lazily compiled, cached dispatcher for a closure over the constants in `shape`.

    numba detects changes only in the kernel's own file, and concurrent writes to one cache index
    can mismatch its entries. So each variant has its own index, named by a hash of its inputs.
    """
    kernel.__qualname__ = f"{kernel.__name__}_{_compute_cache_key(shape)}"
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(**options)(kernel)
    with suppress(RuntimeError):  # as `cache=True` does; fails if no directory is writable
        dispatcher._cache = KernelCache(kernel)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


@cache
def has_wide_registers() -> bool:
    """Return whether kernels are compiled for AVX-512."""
    return "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[-1]


def copy_aligned(values: ArrayLike) -> NDArray[Any]:
    """Return a C-ordered copy aligned to a cache line, so that no vector spans two lines."""
    array = np.asarray(values)
    buffer = np.empty(array.nbytes + 2 * CACHE_LINE_BYTES, dtype=np.uint8)
    offset = -buffer.ctypes.data % CACHE_LINE_BYTES
    copy = buffer[offset : offset + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def _compute_cache_key(shape: tuple[object, ...]) -> str:
    return hashlib.sha256(_read_kernel_sources() + repr(shape).encode()).hexdigest()[:16]


@cache
def _read_kernel_sources() -> bytes:
    directory = Path(__file__).parent
    paths = *sorted(directory.glob("*.py")), directory.parent / "variant.py"
    return b"".join(path.read_bytes() for path in paths)
