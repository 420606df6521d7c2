"""Our own format: a walk's tensors as NumPy arrays, and all else as JSON beside them."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Batch

from tgait.data import GaitData, Skeleton
from tgait.files import PathLike, atomically
from tgait.io.limits import MAX_BYTES, check_archive, check_limit, check_size
from tgait.io.numpy_files import DAMAGE, load_arrays
from tgait.io.recording import Options

VERSION = 1
_HEADER = "tgait.json"
_DERIVED = ("num_frames", "num_nodes", "skeleton", "source")
_DAMAGE = (*DAMAGE, LookupError, AttributeError)


def write(walk: GaitData, path: PathLike) -> None:
    """Save a walk as ``.npz``, so that :func:`read` gives back every attribute unchanged.

    The file appears whole or not at all, and holds no pickle. Attributes may be tensors, arrays
    and whatever JSON can hold. Only ``source`` is left out: it becomes the new file's path.
    """
    if Path(path).suffix.lower() != ".npz":
        raise ValueError(f"{path}: walks are written as .npz only")
    try:
        header, arrays = _take_apart(walk)
        with atomically(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr(_HEADER, json.dumps(header))
            for key, array in arrays.items():
                with file.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
    except (ValueError, TypeError, OSError) as error:
        raise ValueError(f"{path}: the walk cannot be written: {error}") from error


def is_ours(path: Path) -> bool:
    """Tell a file that :func:`write` made from any other ``.npz``."""
    try:
        with zipfile.ZipFile(path) as file:
            return _HEADER in file.namelist()
    except (*_DAMAGE, ValueError, OSError):
        # Claimed, so that a cut file is reported and not passed over.
        return True


def read_npz(path: Path, options: Options) -> GaitData:
    """Read what :func:`write` wrote."""
    try:
        with zipfile.ZipFile(path) as file:
            check_archive(file)
            header = json.loads(file.read(_HEADER))
            if header["version"] > VERSION:
                raise ValueError(f"it has format version {header['version']}: upgrade tgait")
            arrays = load_arrays(file)
        values = {"source": str(path)} | header["values"]
        values |= {key: arrays[key] for key in header["arrays"]}
        values |= {key: torch.from_numpy(arrays[key]) for key in header["tensors"]}
        walk = GaitData(skeleton=header["skeleton"])
        # Set one by one, since the constructor would change dtypes.
        for key, value in values.items():
            walk[key] = value
        walk.validate()
    except _DAMAGE as error:
        raise ValueError(f"it is damaged, or not a walk that tgait wrote ({error})") from error
    check_size(walk.num_frames, walk.num_nodes)
    return walk


def _take_apart(walk: GaitData) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if isinstance(walk, Batch):
        raise ValueError("it is a batch; write its walks one by one")
    walk.validate()
    check_size(walk.num_frames, walk.num_nodes)
    values, arrays, tensors = {}, {}, {}
    for key, value in walk.items():
        if isinstance(value, torch.Tensor):
            tensors[key] = value.numpy(force=True)
        elif isinstance(value, np.ndarray):
            arrays[key] = value
        elif key not in _DERIVED:
            values[key] = value.item() if isinstance(value, np.generic) else value
    stored = arrays | tensors
    check_limit(sum(array.nbytes for array in stored.values()), MAX_BYTES, "bytes")
    skeleton: Skeleton | None = walk.skeleton
    header = {
        "version": VERSION,
        "skeleton": skeleton and skeleton.to_dict(),
        "values": values,
        "arrays": list(arrays),
        "tensors": list(tensors),
    }
    return header, stored
