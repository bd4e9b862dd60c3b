"""Runs cmake/Cuda.cmake on mock toolkits. The argument is CMake's file."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CMAKE = sys.argv.pop()
PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(layout NONE)
set(LAZULI_USE_CUDA ON)
include("{Path(__file__).resolve().parents[2]}/cmake/Cuda.cmake")
get_target_property(folders lazuli_cuda_headers INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(definitions lazuli_cuda_headers INTERFACE_COMPILE_DEFINITIONS)
message(STATUS "${{folders}} ${{definitions}}")
"""
MATH_HEADERS = ["cufft.h", "cublas_v2.h", "curand.h", "cusolverDn.h"]


def touch(folder: Path, *names: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).touch(0o755)


def add_core(root: Path, version: int) -> None:
    touch(root / "include", "nvrtc.h")
    touch(root / "lib", "libnvrtc.so")
    (root / "include/cuda.h").write_text(f"#define CUDA_VERSION {version}\n")


def add_math(root: Path) -> None:
    touch(root / "include", *MATH_HEADERS)
    touch(root / "lib", "libcublas.so")


class Layouts(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        (self.root / "CMakeLists.txt").write_text(PROJECT)

    def configure(self, *options: str, status: int = 0) -> str:
        done = subprocess.run(
            [CMAKE, "-S", self.root, "-B", self.root / "build", *options],
            env={"PATH": os.environ["PATH"]},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return " ".join(done.stdout.split())

    def assert_finds(self, core: Path, math: Path, *options: str) -> None:
        output = self.configure(*options)
        self.assertIn(f"{core}/include;{math}/include", output)
        self.assertIn(f'LAZULI_CUDA_LIBRARY_DIR="{core}/lib"', output)
        self.assertIn(f'LAZULI_CUDA_MATH_LIBRARY_DIR="{math}/lib"', output)

    def test_hpc_sdk_pairs_its_releases(self) -> None:
        add_core(self.root / "cuda/12.4", 12040)
        for folder in ("math_libs", "math_libs/11.8", "math_libs/12.4"):
            add_math(self.root / folder)
        core = self.root / "cuda/12.4"
        self.assert_finds(core, self.root / "math_libs/12.4", f"-DCUDAToolkit_ROOT={core}")

    def test_hpc_sdk_is_found_from_its_nvcc(self) -> None:
        touch(self.root / "compilers/bin", "nvcc")
        add_core(self.root / "cuda", 12040)
        add_math(self.root / "math_libs")
        nvcc = f"-DLAZULI_NVCC={self.root}/compilers/bin/nvcc"
        self.assert_finds(self.root / "cuda", self.root / "math_libs", nvcc)

    def test_arm_server(self) -> None:
        target = self.root / "toolkit/targets/sbsa-linux"
        add_core(target, 13000)
        add_math(target)
        arm = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"]
        self.assert_finds(target, target, f"-DCUDAToolkit_ROOT={self.root}/toolkit", *arm)

    def test_cuda_11_is_refused_until_another_is_named(self) -> None:
        old, new = self.root / "old", self.root / "new"
        for root, version in ((old, 11080), (new, 12000)):
            add_core(root, version)
            add_math(root)
        output = self.configure(f"-DCUDAToolkit_ROOT={old}", status=1)
        self.assertRegex(output, "needs CUDA 12 or later, for cuBLAS.* has CUDA 11.8")
        self.assert_finds(new, new, f"-DCUDAToolkit_ROOT={new}")

    def test_a_missing_header_gives_the_cpu(self) -> None:
        add_core(self.root / "toolkit", 12040)
        output = self.configure(f"-DCUDAToolkit_ROOT={self.root}/toolkit")
        self.assertIn("CPU only, because cufft.h was not found", output)
        self.assertNotIn("LAZULI_HAS_CUDA", output)


unittest.main()
