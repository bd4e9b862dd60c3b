"""Writes .npz files, whole and damaged, and checks the copies that Lazuli makes of them."""

import io
import struct
import sys
import zipfile
from pathlib import Path

import numpy as np

ARRAYS = {
    "long": np.arange(100000, dtype="f4"),
    "größe/π": np.asfortranarray(np.arange(6).reshape(2, 3) * 1j).astype(">c8"),
    "a.npy": np.array(True),
    "empty": np.zeros((0, 3), "i2"),
}


def npy_bytes(x):
    file = io.BytesIO()
    np.save(file, x)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return bytearray(file.getvalue())


def declaring(size, contents):
    archive = zipped({"x.npy": contents})
    struct.pack_into("<I", archive, 22, size)
    struct.pack_into("<I", archive, archive.rindex(b"PK\1\2") + 24, size)
    return archive


def write(folder):
    np.savez(folder / "plain.npz", **ARRAYS)
    np.savez_compressed(folder / "compressed.npz", **ARRAYS)
    files = {f"{name}.npy": npy_bytes(x) for name, x in ARRAYS.items()}
    extras = {"__MACOSX/._long.npy": b"\0\5\26\7", "notes.txt": b"notes", "folder/": b""}
    (folder / "finder.npz").write_bytes(zipped(files | extras))
    # From here on, a small archive has every record that one of over 4 GiB has.
    zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
    np.savez(folder / "zip64.npz", **ARRAYS)
    assert b"PK\6\6" in (folder / "zip64.npz").read_bytes()


def write_damaged(folder):
    x = npy_bytes(np.arange(1000))
    np.savez(folder / "objects.npz", settings=np.array({}, object))
    np.savez(folder / "flipped.npz", x=np.arange(1000))
    flipped = bytearray((folder / "flipped.npz").read_bytes())
    flipped[4000] ^= 1
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "|u1", "fortran_order": False, "shape": (4 * 10**9,)}
    )
    for name, contents in {
        "flipped": flipped,
        "cut": zipped({"x.npy": x})[:-30],
        "bomb": declaring(len(x), x + bytes(1 << 24)),
        "understated": declaring(200, x),
        "overstated": declaring(4 * 10**9 + 128, header.getvalue()),
        "trailing": zipped({"x.npy": x + b"more"}),
        "other": zipped({"data.pkl": b""}),
        "lone": x,
    }.items():
        (folder / f"{name}.npz").write_bytes(contents)


def check(folder):
    methods = {".stored": zipfile.ZIP_STORED, ".deflated": zipfile.ZIP_DEFLATED}
    for name in ("plain", "compressed", "finder", "zip64"):
        for suffix, method in methods.items():
            with np.load(folder / (name + suffix)) as copy:
                assert sorted(copy.files) == sorted(ARRAYS), name
                assert copy.zip.getinfo("long.npy").compress_type == method
                for key, x in ARRAYS.items():
                    expected = x.astype(x.dtype.char)
                    np.testing.assert_array_equal(copy[key + ".npy"], expected, strict=True)
    with np.load(folder / "nothing.npz") as nothing:
        assert nothing.files == []


{"write": write, "damaged": write_damaged, "check": check}[sys.argv[1]](Path(sys.argv[2]))
