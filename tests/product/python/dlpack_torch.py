"""Runs Lazuli in a process that has PyTorch's CUDA libraries loaded, on its tensors and streams.

The argument is dlpack_module's file. Status 77 means that there is no PyTorch, or no GPU.
"""

import ctypes
import sys
from pathlib import Path

from capsules import call

try:
    import torch
except ImportError:
    sys.exit(77)
if not torch.cuda.is_available():
    sys.exit(77)


def expected(a: torch.Tensor) -> torch.Tensor:
    return torch.fft.fft(a @ torch.linalg.inv(a + 64 * torch.eye(64, device="cuda"))).abs()


def computed(capsule: object, stream: torch.cuda.Stream) -> object:
    return call(module.spectrum_of_product, capsule, stream.cuda_stream)


# PyTorch goes first, so that the libraries in the process are its copies.
x = torch.rand(64, 64, device="cuda")
answer = expected(x)
module = ctypes.PyDLL(sys.argv[1])
module.first_word_of_seed_42.restype = ctypes.c_uint
assert module.first_word_of_seed_42() == 0x9CEAF053

side = torch.cuda.Stream()
for stream in (torch.cuda.default_stream(), side):
    stream.wait_stream(torch.cuda.default_stream())
    with torch.cuda.stream(stream):
        torch.cuda._sleep(100_000_000)  # so that work on any other stream would come too soon
        result = torch.from_dlpack(computed(torch.to_dlpack(x.clone()), stream))
        torch.testing.assert_close(result, answer, rtol=1e-4, atol=1e-4)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    doubled = x * 2
    capsule = computed(torch.to_dlpack(x), side)
    module.synchronize()
graph.replay()
torch.testing.assert_close(doubled, x * 2)
torch.testing.assert_close(torch.from_dlpack(capsule), answer, rtol=1e-4, atol=1e-4)
torch.testing.assert_close(expected(x), answer)

files = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
stems = ("libnvrtc.", "libcufft.", "libcublas.", "libcusolver.", "libcurand.")
print(f"PyTorch {torch.__version__}, with", *sorted(f for f in files if any(s in f for s in stems)))
