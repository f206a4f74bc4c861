"""Model files: a zip of `model.json` and `.npy` arrays, with no code in it. See docs/model-files.md."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

import orepan
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.values import label, plain

FORMAT = 1
MOST_BYTES = 2**30  # unpacked
MOST_JSON_BYTES = 2**26
MANIFEST = "model.json"

# From the stable name of each kind of model to its class.
Kinds = Mapping[str, type]

_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError, SyntaxError, TokenError)
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError)


def write_model(model: Any, dialect: Mapping[str, str], path: Path, kinds: Kinds) -> None:
    """The same model always gives the same bytes."""
    parts: dict[str, bytes] = {}
    manifest = {
        "format": FORMAT,
        "written_by": f"orepan {orepan.__version__}",
        "habits": dict(dialect),
        "model": _encode(model, {cls: name for name, cls in kinds.items()}, parts),
    }
    parts = {MANIFEST: json.dumps(manifest, indent=1, allow_nan=False).encode(), **parts}
    if problem := _oversize({name: len(data) for name, data in parts.items()}):
        raise OrepanError(f"The model is too large to save: {problem}. Fit a smaller one.")
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def _encode(value: Any, names: dict[type, str], parts: dict[str, bytes]) -> Any:
    value = plain(value)
    if value is None or isinstance(value, str | int | float):
        return value if value == value else None
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype.kind in "OUT"):
        return [_encode(item, names, parts) for item in value]
    if isinstance(value, dict):
        if {"$array", "$kind"} & value.keys():
            raise OrepanError("A map that has the key '$array' or '$kind' cannot be saved.")
        return {label(key): _encode(item, names, parts) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        np.save(buffer := io.BytesIO(), np.ascontiguousarray(value), allow_pickle=False)
        parts[name := f"{len(parts)}.npy"] = buffer.getvalue()
        return {"$array": name}
    if type(value) not in names:
        what = "your own function" if callable(value) and not isinstance(value, BaseEstimator) else "a"
        name = getattr(value, "__name__", type(value).__name__)
        way_out = " Save a search's best_estimator_, or use PreparedClassifier for a pipeline." * (what == "a")
        raise OrepanError(
            f"Cannot save {what} {quote(name)}: a model file holds orepan's own models, and no code.{way_out}"
        )
    settings = _encode(value.get_params(deep=False), names, parts)
    fitted = hasattr(value, "to_state") and hasattr(value, "schema_")
    return {
        "$kind": names[type(value)],
        "settings": settings,
        "state": _encode(value.to_state(), names, parts) if fitted else None,
    }


def read_model(path: Path, kinds: Kinds) -> tuple[Any, dict[str, str]]:
    """The model, and the dialect of the file that it was trained on."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise OrepanError(f"it is too large for a model: the limit is {MOST_BYTES >> 20:,} MB.")
        with zipfile.ZipFile(path) as archive:
            if problem := _oversize({part.filename: part.file_size for part in archive.infolist()}):
                raise OrepanError(f"it is too large for a model: {problem}.")
            manifest = json.loads(_read_part(archive, MANIFEST))
            if manifest["format"] != FORMAT:
                raise OrepanError(f"it is in model format {quote(manifest['format'])}. Upgrade orepan to read it.")
            if not manifest["model"]["state"]:
                raise ValueError("no fitted model")
            dialect = {str(name): str(value) for name, value in manifest["habits"].items()}
            return _decode(manifest["model"], kinds, archive, set()), dialect
    except OrepanError:
        raise
    except _BAD_ZIP + _DAMAGE:
        raise OrepanError("it is damaged, or not an orepan model. Train it again with `orepan mine`.") from None


def _decode(value: Any, kinds: Kinds, archive: zipfile.ZipFile, seen: set[str]) -> Any:
    if isinstance(value, list):
        return [_decode(item, kinds, archive, seen) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        if value["$array"] in seen:  # Or a small file could unpack without end.
            raise ValueError("an array is used twice")
        seen.add(value["$array"])
        return _array(_read_part(archive, value["$array"]))
    fields = {key: _decode(item, kinds, archive, seen) for key, item in value.items()}
    if "$kind" not in fields:
        return fields
    if fields["$kind"] not in kinds:
        raise OrepanError(
            f"it holds the unknown kind {quote(fields['$kind'])}. Upgrade orepan, or install its plug-in."
        )
    model = kinds[fields["$kind"]](**fields["settings"])
    for setting in model.settings:
        setting.check(value := getattr(model, setting.name))
        setattr(model, setting.name, tuple(value) if isinstance(value, list) else value)
    return model if fields["state"] is None else model.from_state(fields["state"])


def _read_part(archive: zipfile.ZipFile, name: str) -> bytes:
    part = archive.getinfo(name)
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("only deflate unpacks in bounded steps")
    with archive.open(part) as file:
        return file.read(part.file_size + 1)


def _array(data: bytes) -> np.ndarray:
    """`np.load` would allocate whatever the header claims."""
    np.lib.format.read_magic(buffer := io.BytesIO(data))
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(buffer)
    if fortran or dtype.kind not in "biuf":
        raise ValueError("not a plain array")
    return np.frombuffer(data, dtype, offset=buffer.tell()).reshape(shape)


def _oversize(sizes: dict[str, int]) -> str | None:
    if sizes.get(MANIFEST, 0) > MOST_JSON_BYTES:
        return f"its names and categories take over {MOST_JSON_BYTES >> 20} MB"
    return f"it unpacks to over {MOST_BYTES >> 20:,} MB" if sum(sizes.values()) > MOST_BYTES else None


def is_model_file(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except _BAD_ZIP:
        return False
