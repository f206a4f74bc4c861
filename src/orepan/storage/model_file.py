"""Model files: a zip of `model.json` and `.npy` arrays, with no code in it. See docs/model-files.md."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

import orepan
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.values import label, plain

FORMAT = 2
_READ_FORMATS = (1, 2)
MOST_BYTES = 2**30  # unpacked
MOST_JSON_BYTES = 2**26
MANIFEST = "model.json"
_IF_TOO_LARGE = "Check the file's name, or fit a smaller model."
_DIALECT_KEY = "habits"  # fixed by the format

# It lists the stable name of each kind of model with its class, and imports the classes only as far as it is read.
Kinds = Callable[[], Iterable[tuple[str, type]]]

# What a damaged manifest or array header can raise, in NumPy or in a model's `from_state`.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError, SyntaxError, TokenError)
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError)


def write_model(model: Any, dialect: Mapping[str, str], path: Path, kinds: Kinds) -> None:
    """Write a model with the dialect of its training file. The same model always gives the same bytes."""
    encoder = _Encoder(kinds)
    manifest = {
        "format": FORMAT,
        "written_by": f"orepan {orepan.__version__}",
        _DIALECT_KEY: dict(dialect),
        "model": encoder.encode(model),
    }
    members = {MANIFEST: json.dumps(manifest, indent=1, allow_nan=False).encode(), **encoder.arrays}
    problem = _oversize({name: len(data) for name, data in members.items()})
    if problem:
        raise OrepanError(f"The model is too large to save: {problem}. Fit a smaller one.")
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, where a name alone would get the present time.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


class _Encoder:
    """Turns a model into JSON values, and collects its numeric arrays as `.npy` files."""

    def __init__(self, kinds: Kinds) -> None:
        self.kinds = kinds
        self.arrays: dict[str, bytes] = {}

    def encode(self, value: Any) -> Any:
        value = plain(value)
        if isinstance(value, float) and math.isnan(value):
            return None  # JSON has no NaN.
        if value is None or isinstance(value, str | int | float):
            return value
        # An array of objects or text is stored as a list.
        if isinstance(value, np.ndarray) and value.dtype.kind not in "OUT":
            return self._array(value)
        if isinstance(value, list | tuple | np.ndarray):
            return [self.encode(item) for item in value]
        if isinstance(value, dict):
            if {"$array", "$kind"} & value.keys():
                raise OrepanError("A map that has the key '$array' or '$kind' cannot be saved.")
            return {label(key): self.encode(item) for key, item in value.items()}
        return self._model(value)

    def _array(self, array: np.ndarray) -> dict[str, str]:
        buffer = io.BytesIO()
        np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
        name = f"{len(self.arrays)}.npy"
        self.arrays[name] = buffer.getvalue()
        return {"$array": name}

    def _model(self, model: Any) -> dict[str, Any]:
        kind = next((name for name, cls in self.kinds() if cls is type(model)), None)
        if kind is None:
            raise _cannot_save(model)
        settings = self.encode(model.get_params(deep=False))
        # A model that is only a setting of another is not fitted, and has no state.
        fitted = hasattr(model, "to_state") and hasattr(model, "schema_")
        state = self.encode(model.to_state()) if fitted else None
        return {"$kind": kind, "settings": settings, "state": state}


def _cannot_save(value: object) -> OrepanError:
    name = quote(getattr(value, "__name__", type(value).__name__))
    reason = "a model file holds orepan's own models, and no code."
    if callable(value) and not isinstance(value, BaseEstimator):
        return OrepanError(f"Cannot save your own function {name}: {reason}")
    advice = "Save a search's best_estimator_, or use PreparedClassifier for a pipeline."
    return OrepanError(f"Cannot save a {name}: {reason} {advice}")


def read_model(path: Path, kinds: Kinds) -> tuple[Any, dict[str, str]]:
    """The model, and the dialect of the file that it was trained on."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise OrepanError(f"it is too large for a model: the limit is {MOST_BYTES >> 20:,} MB. {_IF_TOO_LARGE}")
        with zipfile.ZipFile(path) as archive:
            problem = _oversize({member.filename: member.file_size for member in archive.infolist()})
            if problem:
                raise OrepanError(f"it is too large for a model: {problem}. {_IF_TOO_LARGE}")
            manifest = json.loads(_read_member(archive, MANIFEST))
            if manifest["format"] not in _READ_FORMATS:
                raise OrepanError(f"it is in model format {quote(manifest['format'])}. Upgrade orepan to read it.")
            if not manifest["model"]["state"]:
                raise ValueError("no fitted model")
            dialect = {str(name): str(value) for name, value in manifest[_DIALECT_KEY].items()}
            return _Decoder(kinds, archive).decode(manifest["model"]), dialect
    except OrepanError:  # It is a ValueError too, but has a better message than the one below.
        raise
    except _BAD_ZIP + _DAMAGE:
        raise OrepanError("it is damaged, or not an orepan model. Train it again with `orepan mine`.") from None


class _Decoder:
    """Undoes `_Encoder`. The only classes that it creates are those in `kinds`."""

    def __init__(self, kinds: Kinds, archive: zipfile.ZipFile) -> None:
        self.kinds = kinds
        self.archive = archive
        self.arrays_read: set[str] = set()

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "$array" in value:
            return self._array(value["$array"])
        fields = {key: self.decode(item) for key, item in value.items()}
        return self._model(fields) if "$kind" in fields else fields

    def _array(self, name: str) -> np.ndarray:
        if name in self.arrays_read:  # Or a small file could unpack without end.
            raise ValueError("an array is used twice")
        self.arrays_read.add(name)
        return _parse_npy(_read_member(self.archive, name))

    def _model(self, fields: dict[str, Any]) -> Any:
        kind = fields["$kind"]
        cls = next((cls for name, cls in self.kinds() if name == kind), None)
        if cls is None:
            raise OrepanError(f"it holds the unknown kind {quote(kind)}. Upgrade orepan, or install its plug-in.")
        model = cls(**fields["settings"])
        for setting in model.settings:
            value = getattr(model, setting.name)
            setting.check(value)
            if isinstance(value, list):  # JSON has no tuples.
                setattr(model, setting.name, tuple(value))
        return model if fields["state"] is None else model.from_state(fields["state"])


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Unpack one file of the archive, but no more than the size that it declares."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("only deflate unpacks in bounded steps")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _parse_npy(data: bytes) -> np.ndarray:
    """View the bytes as a numeric array. `np.load` would allocate whatever the header claims."""
    buffer = io.BytesIO(data)
    np.lib.format.read_magic(buffer)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(buffer)
    if fortran_order or dtype.kind not in "biuf":
        raise ValueError("not a plain array")
    return np.frombuffer(data, dtype, offset=buffer.tell()).reshape(shape)


def _oversize(sizes: dict[str, int]) -> str | None:
    """Say which limit these unpacked sizes exceed, if any."""
    if sizes.get(MANIFEST, 0) > MOST_JSON_BYTES:
        return f"its names and categories take over {MOST_JSON_BYTES >> 20} MB"
    if sum(sizes.values()) > MOST_BYTES:
        return f"it unpacks to over {MOST_BYTES >> 20:,} MB"
    return None


def is_model_file(path: Path) -> bool:
    """Whether the file is a zip with a manifest. It may still be damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except _BAD_ZIP:
        return False
