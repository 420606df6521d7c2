"""Downloads that are either complete and checked, or absent."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from tgait.files import atomically


def download_file(url: str, path: Path, sha256: str | None = None, progress: bool = False) -> None:
    """Save a URL as a file, unless its checksum is not the one given."""
    import pooch

    with atomically(path) as draft:
        try:
            pooch.HTTPDownloader(progress, chunk_size=1 << 16)(url, str(draft), None)
        except OSError as error:
            raise OSError(
                f"could not download {url} ({type(error).__name__}); try again, or fetch it "
                "by hand as the dataset's card says"
            ) from error
        if sha256 is not None and pooch.file_hash(str(draft)) != sha256:
            raise ValueError(f"{url}: what arrived does not have the published checksum")


def is_empty(folder: Path, but: Iterable[Path] = ()) -> bool:
    """Tell a folder to download into from one that holds a user's own copy, however laid out."""
    return set(folder.glob("[!.]*")) <= set(but)


def download_zip(url: str, folder: Path, pick: Callable[[Path], list[Path]]) -> None:
    """Unpack a zip, and any ``.tar.gz`` in it; what ``pick`` finds there is put in ``folder``."""
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder.parent) as scratch:
        archive, content, draft = (Path(scratch, name) for name in ("zip", "content", "draft"))
        download_file(url, archive, progress=True)
        try:
            with zipfile.ZipFile(archive) as opened:
                opened.extractall(content)
            for inner in list(content.rglob("*.tar.gz")):
                shutil.unpack_archive(inner, inner.parent, filter="data")
                inner.unlink()
        except (zipfile.BadZipFile, tarfile.TarError, EOFError) as error:
            raise ValueError(f"{url}: what arrived is not a sound archive ({error})") from None
        draft.mkdir()
        for path in pick(content):
            path.rename(draft / path.name)
        # Another process of the same run may have got there first.
        if not folder.exists():
            draft.rename(folder)
