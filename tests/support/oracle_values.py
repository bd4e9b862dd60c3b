"""The names that a test's expressions can use: inputs of each type, and reference results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np
import scipy
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
bfloat16 = np.dtype(ml_dtypes.bfloat16)
finfo: Callable[[DTypeLike], Any] = ml_dtypes.finfo  # np.finfo does not know bfloat16


def sample(rng: np.random.Generator, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """Everyday values: standard normals, or integers of magnitude up to 100."""
    kind = np.dtype(dtype).kind
    if kind in "biu":
        low, high = {"b": (0, 1), "i": (-100, 100), "u": (0, 100)}[kind]
        return np.asarray(rng.integers(low, high, shape, endpoint=True)).astype(dtype)
    values: Array = rng.standard_normal(shape)
    if kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def join(real: Array, imag: Array, dtype: DTypeLike) -> Array:
    """Complex numbers from their parts; `real + 1j * imag` would spoil infinities and zeros."""
    values = np.empty(real.shape, dtype)
    values.real, values.imag = real, imag
    return values


def pairs(values: Array) -> tuple[Array, Array]:
    """Two arrays that pair every value with every value."""
    return np.repeat(values, values.size), np.tile(values, values.size)


def special(name: DTypeLike) -> Array:
    """Zeros, small whole numbers, ties, subnormals, extremes, infinities and NaN."""
    dtype: np.dtype[Any] = np.dtype(name)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        wanted = [0, 1, 2, 3, 7, bits - 1, bits, bits + 1, 100, high // 2 + 1, high - 1, high]
        wanted += [-1, -2, -3, -7, -100, low + 1, low] if low < 0 else []
        return np.array(wanted, dtype)
    if dtype.kind == "c":
        return join(*pairs(special(np.finfo(dtype).dtype)), dtype)
    limits = finfo(dtype)
    edges = [limits.smallest_subnormal, limits.tiny, limits.eps, limits.max]
    sizes = [0, 0.1, 0.5, 1, 1 + float(limits.eps), 1.5, 2, 2.5, 3, 30, 89, 710, 1e10, np.inf]
    sizes += [float(edge) for edge in edges]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan]).astype(dtype)


def natively(function: Callable[..., Any], *arguments: Array) -> Array:
    """`function` in the arguments' own precision, under Lazuli's two rules for half types.

    bfloat16 is computed in float32, and so are 8-bit integers that NumPy would make float16.
    """
    if arguments[0].dtype == bfloat16:
        result = np.asarray(function(*(x.astype(np.float32) for x in arguments)))
        return result.astype(bfloat16) if result.dtype == np.float32 else result
    result = np.asarray(function(*arguments))
    if result.dtype == np.float16 and all(x.dtype != np.float16 for x in arguments):
        return np.asarray(function(*(x.astype(np.float32) for x in arguments)))
    return result


def precisely(function: Callable[..., Any], *arguments: Array) -> Array:
    """`function` in double precision, rounded to the type that `natively` gives."""
    usual = natively(function, *arguments)
    if usual.dtype.kind in "biu":
        return usual
    wide = (x.astype(np.complex128 if x.dtype.kind == "c" else np.float64) for x in arguments)
    return np.asarray(function(*wide)).astype(usual.dtype)


def refuses(function: Callable[..., Any], *arguments: Array) -> bool:
    """Whether `function` does not take arguments of these types."""
    try:
        natively(function, *arguments)
    except TypeError:
        return True
    return False


def new_scope() -> dict[str, Any]:
    """What each test starts with. `rng` is seeded, and `sample` draws from it."""
    rng = np.random.default_rng(1)
    helpers = {f.__name__: f for f in (join, pairs, special, natively, precisely, refuses)}
    modules = {"np": np, "scipy": scipy, "ml_dtypes": ml_dtypes}
    return {**modules, **helpers, "bfloat16": bfloat16, "rng": rng, "sample": partial(sample, rng)}
