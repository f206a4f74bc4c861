"""Write files whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from orepan.errors import OrepanError

PathLike = str | os.PathLike[str]


def at_home(path: PathLike) -> Path:
    """With a leading ~ spelled out. Unlike `Path.expanduser`, it accepts a name such as `~$book.xlsx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def existing_file(path: PathLike) -> Path:
    """The path, once it is known to name a file that can be read."""
    path = at_home(path)
    try:
        if path.exists() and not path.is_file():
            raise OrepanError(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}. Name a file.")
        path.open("rb").close()
    except FileNotFoundError:
        raise OrepanError(f"{path} does not exist. Check the name and the folder.") from None
    except OSError as error:
        raise OrepanError(f"{path} cannot be read: {error.strerror}.") from None
    return path


def refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Raise if `output` is one of the inputs, under any name or link."""
    if os.path.exists(output) and any(output.samefile(source) for source in inputs):  # noqa: PTH110
        raise OrepanError(f"{output} is an input, and is never overwritten. Name another output.")


@contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Temporary files that take the names `paths` once all are written. A failure leaves nothing behind."""
    new_folders: list[Path] = []
    temporaries: list[Path] = []
    try:
        targets = [path.resolve() for path in paths]  # A symbolic link stays, and its target is replaced.
        if len(set(targets)) < len(targets):
            raise OrepanError(f"Two results would both be written to one of {', '.join(map(str, paths))}. Rename one.")
        for path, target in zip(paths, targets, strict=True):
            if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
                raise OrepanError(f"Cannot write {path}: it is not a writable file. Name another output.")
            absent_folders = [parent for parent in target.parents if not parent.exists()]
            for folder in reversed(absent_folders):
                folder.mkdir(exist_ok=True)
                new_folders.append(folder)
            # Beside its target, because a rename is atomic only within one file system.
            temporary = target.with_name(f".orepan-{uuid4().hex}.tmp")
            temporaries.append(temporary)
            temporary.touch()
            if target.exists():
                shutil.copymode(target, temporary)
        yield temporaries
        # The data must be on the disk before any rename, or a crash could leave an empty file under the name.
        for temporary in temporaries:
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        for temporary, target in zip(temporaries, targets, strict=True):
            temporary.replace(target)
        new_folders.clear()
    except OSError as error:
        raise OrepanError(f"Cannot write {paths[0]}: {error.strerror or error}. Name another output.") from None
    finally:
        for temporary in temporaries:
            with suppress(OSError):
                temporary.unlink()
        for folder in reversed(new_folders):
            with suppress(OSError):
                folder.rmdir()
