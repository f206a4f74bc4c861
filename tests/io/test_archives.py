"""Packed tables, and files that are not what their names say."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tarfile
import zipfile

import pandas as pd
import pytest

from orepan import OrepanError, read_table
from orepan.io import source

TEXT = "".join(["x,y\n", *(f"{n},{'ab'[n % 2]}\n" for n in range(500))]).encode()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))
    return data.getvalue()


ARCHIVES = {
    "t.csv.gz": gzip.compress(TEXT),
    "t.csv.bz2": bz2.compress(TEXT),
    "t.csv.xz": lzma.compress(TEXT),
    "t.zip": zipped({"../data/t.csv": TEXT, "README.txt": "Hello", "__MACOSX/data/._t.csv": "x"}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_packed_table_is_the_same_table(write, name):
    for own_name in (name, "misnamed.csv"):
        pd.testing.assert_frame_equal(read_table(write(ARCHIVES[name], own_name)), read_table(write(TEXT)))


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_that_is_cut_short(write, name):
    with pytest.raises(OrepanError, match=f"^{name}: the .* archive is cut short or damaged"):
        read_table(write(ARCHIVES[name][:-40], name))


@pytest.mark.parametrize("name", ARCHIVES)
def test_the_limit_is_on_what_is_unpacked(write, name, monkeypatch):
    monkeypatch.setattr(source, "MOST_BYTES", len(TEXT) - 1)
    with pytest.raises(OrepanError, match="it unpacks to over"):
        read_table(write(ARCHIVES[name], name))


def test_an_archive_past_the_true_limit_is_refused_in_little_memory(write):
    path = write(gzip.compress(b"1,2\n" * 2**22) * 130, "t.csv.gz")
    script = (
        "import re, sys, orepan\ntry: orepan.read_table(sys.argv[1])\nexcept orepan.OrepanError as error: print(error)"
    )
    script += "\nprint(re.findall(r'HWM:\\s*(\\d+)', open('/proc/self/status').read())[0])"
    message, kilobytes = subprocess.check_output([sys.executable, "-c", script, path], text=True).splitlines()
    assert "unpacks to over 2 GB" in message
    assert int(kilobytes) < 500_000


def test_one_of_several_tables_is_chosen_by_name(write):
    path = write(zipped({"data/train.csv": TEXT, "data/test.csv": b"x,y\n1,a\n"}), "t.zip")
    with pytest.raises(
        OrepanError, match=r"several tables: 'data/train.csv', 'data/test.csv'. Choose one with --table"
    ):
        read_table(path)
    assert [len(read_table(path, table=name)) for name in ("test", "train.csv", "data/test.csv")] == [1, 500, 1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"\x89PNG\r\n\x1a\n", "a picture"),
        ("t.xlsx", b"%PDF-1.7", "a PDF document"),
        ("t.xlsx", zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "a Word document"),
        ("t.xls", b"<html><table>", "HTML or XML"),
        ("t.parquet", b"\x80\x04\x95", "a Python pickle"),
        ("t.tar.gz", tarred(), "an archive other than zip"),
        ("t.zip", zipped({"t.csv.gz": ARCHIVES["t.csv.gz"]}), "another archive"),
        ("t.zip", zipped({"paper.pdf": "%PDF"}), "no table, only 'paper.pdf'"),
        ("t.zip", zipped({}), "holds no table"),
        ("t.gz", gzip.compress(b""), "empty"),
        *((f"t.{suffix}", TEXT, "It is text") for suffix in ("xlsx", "ods", "parquet", "feather", "sav", "gz", "zip")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_true_kind_of_a_file_is_named(write, name, content, cause):
    with pytest.raises(OrepanError, match=f"^{name}: .*{cause}"):
        read_table(write(content, name))
