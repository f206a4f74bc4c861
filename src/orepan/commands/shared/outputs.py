"""Where results go."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from orepan._files import refuse_to_overwrite, replacing
from orepan.errors import OrepanError
from orepan.rendering.html import is_report
from orepan.storage.model_file import is_model_file

RUNS = Path("orepan-out")
REPORT = "report.html"
MODEL = "model.orepan"
SCORECARD = "scorecard.orepan"

_IS_OURS = {".html": is_report, ".orepan": is_model_file}


# It is given a temporary path to write to.
Writer = Callable[[Path], object]


def text_writer(text: str) -> Writer:
    return lambda path: path.write_text(text, encoding="utf-8", newline="")


def write_files(files: Mapping[str, Path], writers: Mapping[str, Writer]) -> None:
    """Both are by role. The files appear together, or not at all."""
    with replacing(*files.values()) as temporaries:
        for role, temporary in zip(files, temporaries, strict=True):
            writers[role](temporary)


def beside(output: Path, name: str) -> Path:
    """`small.csv` has `small.report.html` beside it."""
    return output.with_suffix(f".{name}")


def check_writable(folder: Path) -> None:
    """Refuse before the work rather than after it."""
    nearest = next(path for path in [folder.absolute(), *folder.absolute().parents] if os.path.lexists(path))
    if not nearest.is_dir():
        raise OrepanError(f"Cannot write to {folder}: {nearest.name} is a file, not a folder. Name another with -o.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise OrepanError(f"Cannot write to {folder}: permission denied. Name another folder with -o.")


def check_unnamed(
    paths: Sequence[Path], inputs: Sequence[Path], named: bool = False, model: Path | None = None
) -> None:
    """Files that the user did not name may replace only what an earlier run wrote.

    A report is not replaced without its model, unless that is the `model` which the user named.
    """
    for path in paths:
        own = path.with_name(path.name.removesuffix(REPORT) + MODEL)
        if path.name.endswith(REPORT) and path.exists() and own.exists() and own not in (*paths, model):
            raise OrepanError(f"{path} belongs with {own.name}, from another run. Name another place with -o.")
        check_writable(path.parent)
        refuse_to_overwrite(path, inputs)
        is_ours = _IS_OURS.get(path.suffix, lambda _: False)
        if not named and os.path.lexists(path) and not (path.is_file() and not path.is_symlink() and is_ours(path)):
            raise OrepanError(f"{path} is not orepan's, and is left as it is. Name another place with -o.")


@contextmanager
def results_folder(named: Path | None, source: Path) -> Iterator[Path]:
    """The folder that was named, or a new numbered one, which a failure removes again."""
    if named is not None:
        yield named
        return
    folder = _new_folder(re.sub(r"[^\w-]+", "-", source.stem).strip("-")[:40])
    try:
        yield folder
    except BaseException:
        with suppress(OSError):
            folder.rmdir()
            RUNS.rmdir()
        raise


def _new_folder(name: str) -> Path:
    try:
        RUNS.mkdir(exist_ok=True)
        taken = [int(found[0]) for path in RUNS.iterdir() if (found := re.match(r"\d+", path.name))]
        for number in count(max(taken, default=0) + 1):
            with suppress(FileExistsError):
                (folder := RUNS / f"{number:03}-{name}".rstrip("-")).mkdir()
                break
    except OSError as error:
        raise OrepanError(f"Cannot write to {RUNS}: {error.strerror}. Name another place with -o.") from None
    return folder
