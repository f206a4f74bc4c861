"""Find the formulas of an xlsx sheet that were never calculated, as programs such as openpyxl leave them.

The workbook's reader shows such a cell as empty or as zero, so only the sheet's XML can tell.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

_BLOCK = 2**22
_FORMULA_CELL = re.compile(
    rb'<c r="(?P<cell>[A-Z]+(?P<row>\d+))"(?P<attributes>[^<>]*)>\s*'
    rb"<f\b[^<>]*(?:/>|>[^<]*</f>)\s*"
    rb"(?:<v>(?P<value>[^<]*))?"
)


def uncalculated_cells(path: Path, sheet: str) -> dict[int, str]:
    """From a row's number to such a cell in it, as in B2."""
    with zipfile.ZipFile(path) as archive:
        member = _member_of(archive, sheet)
        if member is None:
            return {}
        # XlsxWriter stores zero for every result, and asks the next program to calculate them.
        only_zeros = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        empty: dict[int, str] = {}
        zeros: dict[int, str] = {}
        for formula in _formula_cells(archive, member):
            if not formula["value"] and b't="str"' not in formula["attributes"]:  # Text may be empty.
                empty.setdefault(int(formula["row"]), formula["cell"].decode())
            elif only_zeros and formula["value"] == b"0":
                zeros.setdefault(int(formula["row"]), formula["cell"].decode())
            else:
                only_zeros = False
    return (zeros if only_zeros else {}) | empty


def _member_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The sheet's file in the archive. None if the workbook is of another format."""
    try:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    except (KeyError, ElementTree.ParseError):
        return None
    keys = [value for own in sheets if own.get("name") == sheet for name, value in own.items() if name.endswith("}id")]
    targets = [relation.get("Target", "") for relation in relations if relation.get("Id") in keys]
    members = (str(PurePosixPath("/xl") / target).lstrip("/") for target in targets)
    return next((member for member in members if member in archive.namelist()), None)


def _formula_cells(archive: zipfile.ZipFile, member: str) -> Iterator[re.Match[bytes]]:
    with archive.open(member) as stream:
        rest = b""
        while block := stream.read(_BLOCK):
            cells, _, rest = (rest + block).rpartition(b"</c>")
            rest = rest[-_BLOCK:]
            if b"<f" in cells:
                yield from _FORMULA_CELL.finditer(cells)
