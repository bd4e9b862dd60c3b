"""Passes NumPy's arrays through Lazuli and back by DLPack. The argument is dlpack_module's file."""

import ctypes
import sys

import numpy as np
from capsules import PLAIN, VERSIONED, call

module = ctypes.PyDLL(sys.argv[1])


class Exported:
    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack__(self, **_):
        return self.capsule


def through(function, x, name=PLAIN):
    capsule = x.__dlpack__(**({"max_version": (1, 0)} if name == VERSIONED else {}))
    return np.from_dlpack(Exported(call(function, capsule, name=name)))


for dtype in ["?", "i1", "i8", "u2", "f2", "f4", "f8", "c8", "c16"]:
    x = np.arange(24).reshape(2, 3, 4).astype(dtype)
    back = through(module.same, x)
    np.testing.assert_array_equal(back, x, strict=True)
    assert back.ctypes.data == x.ctypes.data

x = np.arange(24.0).reshape(2, 3, 4).copy()
holders = sys.getrefcount(x)
for select in [
    np.s_[...],
    np.s_[::-1, 1:, ::2],
    np.s_[:, None, 1],
    np.s_[:, :0],
    np.s_[1, 2, 3, ...],
]:
    np.testing.assert_array_equal(
        through(module.doubled, x[select].T), 2 * x[select].T, strict=True
    )
module.synchronize()
assert sys.getrefcount(x) == holders, "a tensor was never deleted"

if hasattr(module, "same_versioned") and np.lib.NumpyVersion(np.__version__) >= "2.1.0":
    back = through(module.same_versioned, x, VERSIONED)
    np.testing.assert_array_equal(back, x, strict=True)
    assert back.ctypes.data == x.ctypes.data
    assert not back.flags.writeable
    print("DLPack 1 works too")
