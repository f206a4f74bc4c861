"""Take a table out of an archive, into a temporary file. The limit on size applies to what is unpacked."""

import bz2
import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from orepan.errors import OrepanError, suggest
from orepan.formatting import quote, some
from orepan.io.source import MOST_BYTES, Note, check_unpacked_size
from orepan.io.values import match

_STREAMS: dict[str, Callable[[Path], Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
ARCHIVES = ("zip", *_STREAMS)

_BLOCK = 2**20
_UNCHECKED_BYTES = 2**27  # Past these, the rest is measured before more is written.
_LONGEST_SUFFIX = 12
# What often comes with a table.
_DOCUMENT_SUFFIXES = {".md", ".pdf", ".doc", ".docx", ".rtf", ".html", ".names", ".png", ".jpg", ".py", ".r", ".ipynb"}
_DOCUMENT_NAMES = ("readme", "license", "licence", "index", "thumbs")


@contextmanager
def unpacked(path: Path, kind: str, wanted: str | None) -> Iterator[tuple[Path, list[Note]]]:
    """Yield the file in an archive of this kind. In a zip file, it is the `wanted` one, or else the only table."""
    with scratch_folder() as folder:
        try:
            found = _from_zip(path, wanted, folder) if kind == "zip" else (_from_stream(path, kind, folder), [])
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError, ValueError) as error:
            if isinstance(error, OrepanError) or getattr(error, "errno", None):  # such as a full disk
                raise
            raise OrepanError(f"the {kind} archive is cut short or damaged. Download or pack it again.") from None
        except RuntimeError:  # which is how zipfile says so
            raise OrepanError("the zip archive needs a password, or an unusual method. Unpack it first.") from None
        yield found


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="orepan-") as folder:
            yield Path(folder)
    except OSError as error:
        raise OrepanError(f"it cannot be copied to {tempfile.gettempdir()}: {error.strerror}.") from None


def copy_within_limit(source: IO[bytes], target: IO[bytes]) -> None:
    while block := source.read(_BLOCK):
        target.write(block)
        check_unpacked_size(target.tell())


def _scratch_file(folder: Path, name: str) -> Path:
    """Only the ending of a member's name is used, so that it cannot lead out of the folder."""
    suffix = PurePosixPath(name).suffix
    return folder / f"table{suffix if suffix[1:].isalnum() and len(suffix) <= _LONGEST_SUFFIX else ''}"


def _from_stream(path: Path, kind: str, folder: Path) -> Path:
    file = _scratch_file(folder, path.stem)
    with _STREAMS[kind](path) as stream, file.open("wb") as target:
        while target.tell() < _UNCHECKED_BYTES and (block := stream.read(_BLOCK)):
            target.write(block)
        # Such an archive does not state its size reliably. Measuring it takes neither memory nor disk.
        size = target.tell()
        while size <= MOST_BYTES and (block := stream.read(_BLOCK)):
            size += len(block)
        check_unpacked_size(size)
        stream.seek(target.tell())
        copy_within_limit(stream, target)
    return file


def _from_zip(path: Path, wanted: str | None, folder: Path) -> tuple[Path, list[Note]]:
    with zipfile.ZipFile(path) as archive:
        names = _files_in(archive)
        name = _choose(names, wanted)
        check_unpacked_size(archive.getinfo(name).file_size)  # zipfile yields no more than is stated.
        file = _scratch_file(folder, name)
        with archive.open(name) as stream, file.open("wb") as target:
            copy_within_limit(stream, target)
    others = [quote(other) for other in names if other != name]
    return file, [Note(f"Read {quote(name)}, and not {some(others)} (--table).")] if others else []


def _files_in(archive: zipfile.ZipFile) -> list[str]:
    return [member.filename for member in archive.infolist() if not _is_hidden(member)]


def tables_in(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in _files_in(archive) if not _is_document(name)]


def _is_hidden(member: zipfile.ZipInfo) -> bool:
    """macOS adds such members by itself."""
    path = PurePosixPath(member.filename)
    return member.is_dir() or path.name.startswith(".") or "__MACOSX" in path.parts


def _is_document(name: str) -> bool:
    path = PurePosixPath(name.lower())
    return path.suffix in _DOCUMENT_SUFFIXES or (path.stem in _DOCUMENT_NAMES and path.suffix in ("", ".txt", ".db"))


def _choose(names: list[str], wanted: str | None) -> str:
    if wanted is not None:
        for spelled in (names, [PurePosixPath(name).name for name in names], [PurePosixPath(n).stem for n in names]):
            (index,) = match([wanted], spelled)
            if index >= 0 and spelled.count(spelled[index]) == 1:
                return names[index]
    tables = [name for name in names if not _is_document(name)]
    if len(tables) == 1:
        return tables[0]  # What is wanted may be a table within it.
    if not tables:
        raise OrepanError(f"the zip archive holds no table{f', only {some(map(quote, names))}' if names else ''}.")
    if wanted is not None:
        raise OrepanError(f"the zip archive has no single file {quote(wanted)}. {suggest(wanted, tables)}")
    raise OrepanError(f"the zip archive holds several tables: {some(map(quote, tables))}. Choose one with --table.")
