"""What a file is, by its first bytes. They are trusted over its name: many an `.xls` is text."""

import codecs
import re
import zipfile
from pathlib import Path

from orepan.errors import OrepanError

_SNIFFED_BYTES = 4096

# From how a file starts to the module in `formats` that reads it, or to the kind of archive.
_SIGNATURES = {
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"\x1f\x8b": "gzip",
    rb"BZh\d1AY&SY": "bzip2",
    rb"\xfd7zXZ\0": "xz",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"PAR1\x15": "parquet",
    rb"ARROW1\0": "feather",
    rb"SQLite format 3\0": "sqlite",
    rb"\$FL[23]": "spss",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01.\0?.{0,6}\0": "stata",
    rb"\0{12}\xc2\xea\x81\x60": "sas",
    rb"HEADER RECORD\*{7}LIB": "sas-transport",
}
_FOREIGN_SIGNATURES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"\s*%PDF": "a PDF document",
    rb"\{\\rtf": "a document in RTF",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]": "an archive other than zip, gzip, bzip2 or xz",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"RD[AX][23]\n|X\n\0\0\0": "a data file of R",
    rb"\x89HDF": "an HDF5 file",
    rb"\x93NUMPY": "a NumPy array",
    rb"FEA1.*\0": "in the first version of Feather",
    rb"\0\x01\0\0Standard (Jet|ACE)": "an Access database",
    rb"(\xef\xbb\xbf)?\s*(?i:<!|<\?|<html|<table)": "HTML or XML",
}
# A zip file with such a member is a document, and no archive.
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin"}
_FOREIGN_MEMBERS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a presentation",
    "Index/Document.iwa": "a Numbers or Pages document",
}
_SPREADSHEET_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")
# What the name promises, where a file that starts otherwise cannot be that.
_BINARY_SUFFIXES = dict.fromkeys(_WORKBOOK_SUFFIXES, "a workbook") | {
    ".parquet": "a Parquet file",
    ".feather": "a Feather file",
    ".sqlite": "an SQLite database",
    ".db": "an SQLite database",
    ".sav": "an SPSS file",
    ".dta": "a Stata file",
    ".sas7bdat": "a SAS file",
    ".zip": "a zip archive",
    ".gz": "a gzip archive",
}
_TEXT_SUFFIXES = {".arff": "arff", ".jsonl": "json_lines", ".ndjson": "json_lines"}


def format_of(path: Path) -> str:
    """Name the format, or refuse a file that holds no table."""
    with path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES)
    if not start:
        raise OrepanError("the file is empty.")
    for signature, name in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return _zip_format(path) if name == "zip" else name
    for signature, description in _FOREIGN_SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            raise _no_table(description)

    suffix = path.suffix.lower()
    if suffix in _BINARY_SUFFIXES:
        advice = "It may be damaged." if b"\0" in start else "It is text: rename it, so that it ends in .csv."
        raise OrepanError(f"it is not {_BINARY_SUFFIXES[suffix]} that can be read. {advice}")
    squeezed = b"".join(start.removeprefix(codecs.BOM_UTF8).split()).lower()
    if squeezed.startswith((b"@relation", b"%")) and b"@attribute" in squeezed:
        return "arff"
    if re.match(rb'\[?\{"[^"]*":', squeezed):
        return "json_lines"
    return _TEXT_SUFFIXES.get(suffix, "delimited")


def _no_table(description: str) -> OrepanError:
    return OrepanError(f"it is {description}, not a table that can be read. Save the table as CSV or xlsx.")


def _zip_format(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):  # Its reader says what is wrong.
        return "workbook" if path.suffix.lower() in _WORKBOOK_SUFFIXES else "zip"
    for member, description in _FOREIGN_MEMBERS.items():
        if member in members:
            raise _no_table(description)
    if {"mimetype", "content.xml"} <= members:
        with path.open("rb") as file:  # The standard puts the type first, and does not pack it.
            start = file.read(_SNIFFED_BYTES)
        if b"application/vnd.oasis" in start and _SPREADSHEET_TYPE not in start:
            raise _no_table("a text document or a presentation")
        return "workbook"
    return "workbook" if members & _WORKBOOK_MEMBERS or "[Content_Types].xml" in members else "zip"
