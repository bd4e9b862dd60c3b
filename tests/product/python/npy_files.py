"""Saves arrays in every form that NumPy has, and checks the copies that Lazuli makes of them."""

import sys
from pathlib import Path

import numpy as np

TYPES = [
    "?",
    "i1",
    "i2",
    "i4",
    "i8",
    "u1",
    "u2",
    "u4",
    "u8",
    "f2",
    "f4",
    "f8",
    "c8",
    "c16",
    "g",
    "G",
]


def values(code, shape):
    dtype, count = np.dtype(code), int(np.prod(shape))
    rng = np.random.default_rng(count)
    if dtype.kind == "b":
        return (rng.random(count) < 0.5).reshape(shape)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, count, dtype, endpoint=True).reshape(shape)
    x = rng.normal(size=count).astype(dtype)
    if dtype.kind == "c":
        x.imag = rng.normal(size=count)
    if count > 4:
        x[:4] = [np.nan, -np.inf, -0.0, 6e-8]
    return x.reshape(shape)


def write(folder):
    for code in TYPES:
        name, x = np.dtype(code).name, values(code, (2, 3, 4))
        np.save(folder / f"{name}.npy", x)
        np.save(folder / f"{name}-swapped.npy", x.astype(x.dtype.newbyteorder()))
        np.save(folder / f"{name}-lone.npy", values(code, ()))
        np.save(folder / f"{name}-empty.npy", values(code, (3, 0)))
    for shape in [(5,), (3, 7), (2, 3, 4), (2, 1, 2, 1, 2, 1, 2, 3)]:
        np.save(folder / f"fortran-{len(shape)}.npy", np.asfortranarray(values(">c8", shape)))
    for major in (1, 2, 3):
        with (folder / f"version-{major}.npy").open("wb") as file:
            np.lib.format.write_array(file, values("f4", (300, 100)), (major, 0))
    with (folder / "two-arrays.npy").open("wb") as file:
        np.save(file, values("i2", (3,)))
        np.save(file, values("f8", (9,)))


def write_unloadable(folder):
    np.save(folder / "object.npy", np.array([{}, 1], dtype=object))
    np.save(folder / "structured.npy", np.zeros(2, [("x", "f4"), ("y", "i2")]))
    np.save(folder / "text.npy", np.array(["one", "two"]))
    np.save(folder / "dates.npy", np.array(["2020-01-01"], "datetime64[D]"))
    np.save(folder / "nine-axes.npy", np.zeros((1,) * 9))
    np.savez(folder / "archive.npz", x=np.zeros(3))


def check(folder):
    originals = sorted(folder.glob("*.npy"))
    assert len(originals) > 60
    for path in originals:
        expected, actual = np.load(path), np.load(path.with_suffix(".copy"))
        dtype = np.dtype({"g": "f8", "G": "c16"}.get(expected.dtype.char, expected.dtype.char))
        assert (actual.dtype, actual.shape) == (dtype, expected.shape), path
        assert actual.tobytes() == expected.astype(dtype).tobytes(), path


{"write": write, "unloadable": write_unloadable, "check": check}[sys.argv[1]](Path(sys.argv[2]))
