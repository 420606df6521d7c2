"""Compiling a kernel, and running it on PyTorch's own threads.

A second pool of threads would compete with PyTorch's, which spin for a while after each operation.
"""

import ctypes
import functools
import pickle
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numba import cfunc, njit, types
from torch import Tensor

_TYPES = {
    torch.float32: types.CPointer(types.float32),
    torch.bfloat16: types.CPointer(types.uint16),
    torch.int64: types.CPointer(types.int64),
    torch.bool: types.CPointer(types.uint8),
    int: types.int64,
    float: types.float64,
}

_LIBRARY = next(
    path
    for path in (Path(torch.__file__).parent / "lib").glob("*torch_cpu.*")
    if path.suffix in (".so", ".dylib", ".dll")
)
_parallel_for = ctypes.CDLL(str(_LIBRARY)).torch_parallel_for  # of PyTorch's stable C interface
_parallel_for.argtypes = [ctypes.c_int64] * 3 + [ctypes.c_void_p, ctypes.c_char_p]

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))

inner: Callable[..., Callable[..., Any]] = njit(error_model="numpy", forceinline=True)
"""Marks a function that kernels call. A real call would pass vectors through memory."""


class Kernel:
    """Wraps ``function(worker, end, call)``, which does the shares of ``range(worker, end)``.

    ``call[0]`` is the number of workers and then the arguments, tensors as pointers. Nothing checks
    a kernel's reads and writes, so tensors must be contiguous and as large as it takes them to be.
    """

    def __init__(self, function: Callable[[int, int, Any], None]) -> None:
        # Numba keeps compiled code under this name, and sees changes to one file only.
        function.__qualname__ += f"_{_SOURCES:08x}"
        self._function = function
        self._compiled = functools.cache(self._compile)

    def __call__(self, *arguments: Any) -> None:
        workers = torch.get_num_threads()
        kinds: list[Any] = []
        values = []
        for each in arguments:
            if not isinstance(each, Tensor):
                kinds.append(float if isinstance(each, float | np.floating) else int)
                values.append(each)
            elif each.is_cpu:
                kinds.append(each.dtype)
                values.append(each.data_ptr())
            else:
                raise RuntimeError(f"the features are on the CPU, but a tensor is on {each.device}")
        compiled, layout = self._compiled(*kinds)
        if _parallel_for(0, workers, 1, compiled.address, layout.pack(workers, *values)):
            raise RuntimeError(f"PyTorch could not run the kernel {self._function.__name__}")

    def _compile(self, *kinds: Any) -> tuple[Any, struct.Struct]:
        layout = struct.Struct("q" + "".join("d" if kind is float else "q" for kind in kinds))
        call = types.CPointer(types.Tuple([_TYPES[kind] for kind in (int, *kinds)]))
        build = functools.partial(
            cfunc, types.void(types.int64, types.int64, call), error_model="numpy"
        )
        try:
            return build(cache=True)(self._function), layout
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):
            # There is nowhere to keep the compiled code, or what was kept is damaged.
            return build()(self._function), layout


def first_order(backward: Callable[[Any, Tensor], Any]) -> Callable[[Any, Tensor], Any]:
    """Give a backward pass its gradient as a kernel takes it, and refuse to differentiate it.

    PyTorch's ``once_differentiable`` lets some second derivatives come out as zero.
    """

    @functools.wraps(backward)
    def checked(ctx: Any, grad: Tensor) -> Any:
        if torch.is_grad_enabled():
            raise RuntimeError("for create_graph=True, run the model in tgait.nn.plain_pytorch()")
        # A gradient that is known to be zero has no memory.
        return backward(ctx, grad.contiguous() if grad.data_ptr() else grad.new_zeros(grad.shape))

    return checked


def floats(parameter: Tensor) -> Tensor:
    """Give a parameter as a kernel takes it."""
    return parameter.float().contiguous()


def per_worker(*shape: int) -> Tensor:
    """Give each worker of a kernel floats of its own, set to zero: ``(workers, *shape)``."""
    return torch.zeros(torch.get_num_threads(), *shape, dtype=torch.float32, device="cpu")


@inner
def share(worker: int, end: int, workers: int, count: int) -> range:
    """Give the items, of ``count``, that fall to the workers from ``worker`` up to ``end``."""
    return range(worker * count // workers, end * count // workers)
