"""An export on disk. It is written beside its place, and moved there when it is whole."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from crowdtruth.errors import InputError
from earmark.corpus.exports.streams import File


def save_file(chunks: Iterable[bytes], path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. This export is one file, so give a file’s name.")
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        _write(chunks, path)
        return
    path = path.resolve()
    with _draft_in(path.parent) as folder:
        _write(chunks, Path(folder, path.name))
        Path(folder, path.name).replace(path)


def save_folder(files: Iterable[File], path: Path) -> None:
    """In a folder that exists, files with the same names are replaced and the others stay."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. This export is a folder, so give a folder’s name.")
    path = path.resolve()
    with _draft_in(path if path.exists() else path.parent) as folder:
        draft, names = Path(folder, "export"), []
        for file in files:
            _write(file.chunks, draft / file.name)
            names.append(Path(file.name))
        if not path.exists():
            draft.rename(path)
            return
        _refuse_strays(path, names)
        for name in names:
            (path / name).parent.mkdir(exist_ok=True)
            (draft / name).replace(path / name)


def _refuse_strays(path: Path, names: list[Path]) -> None:
    """Audio left by another export would be published as part of this one, with no credit."""
    own = {path / name for name in names}
    for folder in {each.parent for each in own} - {path}:
        if folder.exists() and not own.issuperset(folder.iterdir()):
            raise InputError(f"{folder} has files that are not of this export. Use a new folder.")


def _draft_in(folder: Path) -> tempfile.TemporaryDirectory[str]:
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".earmark-", dir=folder)


def _write(chunks: Iterable[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(chunks)
