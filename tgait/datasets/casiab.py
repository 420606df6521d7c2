"""CASIA-B, the usual benchmark for identification across views."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from tgait.data import GaitData, Skeleton
from tgait.datasets.base import GaitDataset, Transform
from tgait.datasets.casiab_files import CasiaFiles, people_and_tables
from tgait.datasets.download import download_zip, is_empty
from tgait.datasets.people import checked_inputs, split_after
from tgait.evaluation import Protocol, Split
from tgait.files import PathLike
from tgait.registry import register

LAST_TRAINING_PERSON = 74

log = logging.getLogger(__name__)


@register
class CASIAB(GaitDataset):
    """124 people, each in ten walks from eleven views, labelled by person.

    Silhouettes and poses are joined by frame number. The table's ``unpaired`` column counts the
    frames that were dropped because they had only one of the two.

    Args:
        root: The folder that has, in it or one level down, folders like ``001/nm-01/000`` (of PNG
            files, or with OpenGait's or FastPoseGait's pickle) and GaitGraph's
            ``casia-b_pose_*.csv``. By default ``datasets/casiab``. Unless it holds a copy of your
            own, the PNG files and the tables are downloaded as ``inputs`` needs them.
        inputs: ``"silhouette"``, ``"pose"`` or both; by default, all that is there.
        poses_3d: A folder of files like ``001-nm-01-000.npz``, with ``pose``
            ``(frames, joints, 3)`` and ``frame``, the video's frame numbers from 1. They become
            the ``pose``, and the tables give only the ``image_pose``.
        layout: The skeleton of those 3D poses.
    """

    urls: ClassVar[dict[str, str]] = {
        "silhouette": "http://www.cbsr.ia.ac.cn/GaitDatasetB-silh.zip",
        "pose": "https://github.com/tteepe/GaitGraph/releases/download/v0.1/data.zip",
    }
    raw_file_names = ()
    protocol = Protocol(
        gallery={"condition": ["nm-01", "nm-02", "nm-03", "nm-04"]},
        probes={
            "NM": {"condition": ["nm-05", "nm-06"]},
            "BG": {"condition": ["bg-01", "bg-02"]},
            "CL": {"condition": ["cl-01", "cl-02"]},
        },
        view="view",
    )
    skips_faulty_walks = True

    def __init__(
        self,
        root: PathLike | None = None,
        inputs: Sequence[str] | str | None = None,
        poses_3d: PathLike | None = None,
        layout: Skeleton | str = "h36m17",
        transform: Transform | None = None,
        pre_transform: Transform | None = None,
        force_reload: bool = False,
    ) -> None:
        self.wanted = None if inputs is None else checked_inputs(inputs)
        self.poses_3d, self.layout = poses_3d, Skeleton.of(layout)
        super().__init__(root or "datasets/casiab", transform, pre_transform, force_reload)
        # It holds every pose, which workers have no use for.
        del self._files
        if unpaired := sum(row["unpaired"] for row in self._raw_store.rows):
            log.info("left out %d frames that lack either a silhouette or a pose", unpaired)

    def download(self) -> None:
        folders = {key: Path(self.root, f"downloaded-{key}s") for key in self.urls}
        if is_empty(Path(self.root), but=folders.values()) and not self.poses_3d:
            for key in self.wanted or self.urls:
                if not folders[key].exists():
                    download_zip(self.urls[key], folders[key], people_and_tables)

    def records(self) -> Iterator[dict[str, Any]]:
        for name in self._files.names():
            yield {
                "source": name,
                "label": name[:3],
                "subject": name[:3],
                "files": self._files.paths(name),
                "condition": name[4:9],
                "view": name[10:],
            }

    def load(self, record: dict[str, Any]) -> GaitData:
        walk, record["unpaired"] = self._files.read(record["source"])
        return walk

    def split(self, seed: int = 0) -> Split:
        """Test on people 075 to 124; ``seed`` picks the validation people among the others."""
        return split_after(self.table, LAST_TRAINING_PERSON, seed)

    @cached_property
    def _files(self) -> CasiaFiles:
        return CasiaFiles(Path(self.root), self.wanted, self.poses_3d, self.layout)
