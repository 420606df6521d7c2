"""NumPy's files, opened within the limits and without pickle."""

import math
import zipfile
import zlib
from tokenize import TokenError
from typing import IO

import numpy as np

from tgait.io.limits import MAX_BYTES, check_limit

DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
)
"""What zipfile and NumPy raise on a damaged file, besides ``ValueError`` and ``OSError``."""


def load_array(file: IO[bytes]) -> np.ndarray:
    """Read one array, having checked the size that it claims."""
    old = np.lib.format.read_magic(file) == (1, 0)
    parse = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, _, dtype = parse(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded: save plain numbers")
    check_limit(math.prod(shape) * dtype.itemsize, MAX_BYTES, "bytes")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def load_arrays(archive: zipfile.ZipFile) -> dict[str, np.ndarray]:
    """Read every array of an ``.npz``, by name."""
    arrays = {}
    for name in archive.namelist():
        if name.endswith(".npy"):
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = load_array(member)
    return arrays
