"""The Kinect Gait Biometry Dataset."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tgait.data import GaitData
from tgait.datasets.base import GaitDataset, Transform
from tgait.datasets.download import download_zip, is_empty
from tgait.datasets.people import split_after
from tgait.evaluation import Split
from tgait.files import PathLike
from tgait.io import read
from tgait.registry import register


@register
class KGBD(GaitDataset):
    """3D skeletons from a Kinect, about five walks a person, labelled by person. Downloads itself.

    Each test walk is matched against all the other test walks.

    Args:
        root: The folder that holds ``Data/Person001/1.txt`` and so on; by default
            ``datasets/kgbd``.
    """

    url = (
        "https://github.com/Vortander/KinectGait/archive/"
        "b1d8e048973c283808f8625169c3fd7e757adff5.zip"
    )
    raw_file_names = ("Data",)
    skips_faulty_walks = True

    def __init__(
        self,
        root: PathLike | None = None,
        transform: Transform | None = None,
        pre_transform: Transform | None = None,
        force_reload: bool = False,
    ) -> None:
        super().__init__(root or "datasets/kgbd", transform, pre_transform, force_reload)

    def download(self) -> None:
        if is_empty(root := Path(self.root)):
            download_zip(self.url, root / "Data", lambda top: list(top.glob("*/Data/Person*")))

    def records(self) -> Iterator[dict[str, Any]]:
        data = Path(self.root, "Data")
        for path in sorted(
            (data if data.is_dir() else data.parent).glob("Person[0-9]*/[0-9]*.txt")
        ):
            person = path.parent.name.removeprefix("Person")
            source = f"{path.parent.name}/{path.name}"
            yield {"source": source, "label": person, "subject": person, "files": [path]}

    def load(self, record: dict[str, Any]) -> GaitData:
        return read(record["files"][0], "kinect20", 30, units="m", up="y")

    def split(self, seed: int = 0) -> Split:
        """Test on the people after the first 100; ``seed`` picks the validation people."""
        return split_after(self.table, 100, seed)
