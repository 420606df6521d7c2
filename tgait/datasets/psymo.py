"""PsyMo's walks, for identification."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from tgait.data import GaitData
from tgait.datasets.base import GaitDataset, Transform
from tgait.datasets.people import checked_inputs, numbered_images, read_images, split_after
from tgait.evaluation import Protocol, Split
from tgait.files import PathLike
from tgait.io import read
from tgait.io.keypoint_json import load_json
from tgait.io.numbering import numbers_in
from tgait.registry import register

_NAME = re.compile(r"(?P<person>\d+)_(?P<view>\d+_\d)_(?P<run>\d)_(?P<variation>[a-z]+)")


@register
class PsyMo(GaitDataset):
    """Silhouettes and 2D skeletons from six views, labelled by person (CC BY-NC-ND 4.0).

    Args:
        root: The folder that holds ``semantic_data``, fetched by hand; by default
            ``datasets/psymo``.
        inputs: ``"silhouette"``, ``"pose"`` or both. Silhouettes were renumbered from 0, so both
            leaves out every walk whose frames cannot be told to pair up, which is most.
        fps: The frame rate to assume, since the files state none.
    """

    protocol = Protocol(
        gallery={"condition": ["nm-0"]},
        probes={"NM": {"condition": ["nm-1"]}}
        | {
            variation.upper(): {"condition": [f"{variation}-0"]}
            for variation in ("bg", "cl", "wss", "wsf", "txt", "ph")
        },
        view="view",
    )
    skips_faulty_walks = True

    def __init__(
        self,
        root: PathLike | None = None,
        inputs: Sequence[str] | str = ("silhouette",),
        fps: float = 15.0,
        transform: Transform | None = None,
        pre_transform: Transform | None = None,
        force_reload: bool = False,
    ) -> None:
        self.wanted, self.fps = checked_inputs(inputs), fps
        super().__init__(root or "datasets/psymo", transform, pre_transform, force_reload)

    def records(self) -> Iterator[dict[str, Any]]:
        top = Path(self.root, "semantic_data")
        top = top if top.is_dir() else top.parent
        patterns = {"pose": "skeletons/*/*.json", "silhouette": "silhouettes/*/*/"}
        # The release parts its names with colons, which Windows unpacks as underscores.
        found = [
            {path.stem.replace(":", "_"): path for path in top.glob(patterns[key])}
            for key in self.wanted
        ]
        if not all(found):
            raise ValueError(
                f"{Path(self.root).absolute()}: PsyMo is not there; get it by the link at "
                "https://github.com/cosmaadrian/psymo and put its semantic_data folder there"
            )
        for name in sorted(set().union(*found)):
            if parts := _NAME.fullmatch(name):
                yield {
                    "source": name,
                    "label": parts["person"],
                    "subject": parts["person"],
                    "files": [paths[name] for paths in found if name in paths],
                    "condition": f"{parts['variation']}-{parts['run']}",
                    "view": parts["view"],
                }

    def load(self, record: dict[str, Any]) -> GaitData:
        files = record["files"]
        if len(files) < len(self.wanted):
            raise ValueError("it lacks either its skeletons or its silhouettes")
        if "pose" not in self.wanted:
            images = numbered_images(files[0])
            return GaitData(silhouette=read_images(list(images.values())), fps=self.fps)
        walk = read(files[0], fps=self.fps, layout="coco17")
        if "silhouette" in self.wanted:
            images = numbered_images(files[1])
            frames = numbers_in([str(found["image_id"]) for found in load_json(files[0])])
            if not sorted(frames) == list(images) == list(range(walk.num_frames)):
                raise ValueError(
                    f"its {len(images)} silhouettes cannot be paired with its {len(frames)} poses"
                )
            # The poses are in the camera's pixels and the silhouettes cropped: no image_pose.
            walk.silhouette = torch.from_numpy(read_images(list(images.values())))
        return walk

    def split(self, seed: int = 0) -> Split:
        """Test on the last fifth of the people, 62 of 312; ``seed`` picks the validation people."""
        people = sorted(map(int, self.classes))
        return split_after(self.table, people[round(0.8 * len(people)) - 1], seed)
