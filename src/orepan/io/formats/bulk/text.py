"""A large file's bytes: its two ends, and the blocks of whole rows between them."""

import codecs
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orepan._threads import n_threads, thread_map
from orepan.io.formats.bulk.kernels.rows import count_lines_and_quotes
from orepan.io.formats.decoding import decode, encoding_of, without_end_mark
from orepan.io.source import Note

# In bytes.
BLOCK = 2**21
_HEAD = 2**14
_TAIL = 2**13
_PADDING = 32  # The kernels may look so far past the text.

_FEWEST_LINES = 400  # in the head: more than the general reader samples
_LINE = re.compile(rb"[^\n]*\n")
# In these, a byte that is a quote or a line feed in ASCII is never part of another character.
_SPLIT_AS_BYTES = re.compile(r"utf-8.*|ascii|cp125\d|iso8859.*|cp932|cp949|gb18030")


class Irregular(Exception):
    """The text needs the general reader."""


class Block(NamedTuple):
    start: int
    stop: int
    n_lines: int


@dataclass(eq=False)
class LargeText:
    data: np.ndarray  # padded with line feeds
    size: int  # of the text, with a last line feed
    codec: str  # of `data`
    encoding: str  # of the file
    notes: list[Note]

    @classmethod
    def read(cls, path: Path, encoding: str | None) -> "LargeText":
        size = path.stat().st_size
        data = np.empty(size + _PADDING, np.uint8)

        def read_part(part: tuple[int, int]) -> None:
            with path.open("rb") as file:
                file.seek(part[0])
                if file.readinto(data[slice(*part)].data) != part[1] - part[0]:
                    raise Irregular  # It is being written to.

        threads = n_threads(None)
        thread_map(read_part, pairwise(np.linspace(0, size, threads + 1).astype(int).tolist()), threads)
        text = without_end_mark(data[:size].data)
        encoding, notes = encoding_of(text, encoding)
        codec = codecs.lookup(encoding).name.removesuffix("-sig")
        if not _SPLIT_AS_BYTES.fullmatch(codec):
            text = memoryview(decode(text, encoding).encode())
            data = np.append(text, np.empty(_PADDING, np.uint8))
            codec = "utf-8"
        data[len(text) :] = ord("\n")
        return cls(data, len(text) + (text[-1] != ord("\n")), codec, encoding, notes)

    def _end_of_line(self, position: int) -> int:
        line = _LINE.match(self.data.data, position)
        assert line is not None
        return line.end()

    @cached_property
    def head(self) -> bytes:
        """The first rows. An odd number of quotes leaves a cell open, unless it is a stray one."""
        n_quotes = 0
        for n_lines, line in enumerate(_LINE.finditer(self.data[: self.size].data), 1):
            n_quotes += line[0].count(b'"')
            is_enough = line.end() >= _HEAD and n_lines >= _FEWEST_LINES
            if is_enough and (n_quotes % 2 == 0 or n_lines > 2 * _FEWEST_LINES):
                return self.data[: line.end()].tobytes()
        raise Irregular

    @cached_property
    def tail(self) -> bytes:
        """The last rows, however long each is."""
        n_bytes = _TAIL
        while self.size - n_bytes > len(self.head):
            start = self._end_of_line(self.size - n_bytes)
            tail = self.data[start : self.size].tobytes()
            starts_in_cell = tail.count(b'"') % 2 and n_bytes < 16 * _TAIL
            if tail.count(b"\n") > 2 and not starts_in_cell:
                return tail
            n_bytes += n_bytes // 4
        raise Irregular

    @cached_property
    def middle(self) -> list[Block]:
        start = len(self.head)
        stop = self.size - len(self.tail)
        bounds = sorted({start, *map(self._end_of_line, range(start + BLOCK, stop, BLOCK)), stop})
        ranges = list(pairwise(bounds))
        counts = thread_map(lambda own: count_lines_and_quotes(self.data[slice(*own)]), ranges, n_threads(None))
        blocks: list[Block] = []
        in_cell = False
        for (start, stop), (n_lines, n_quotes) in zip(ranges, counts, strict=True):
            before = blocks.pop() if in_cell else Block(start, start, 0)
            blocks.append(Block(before.start, stop, before.n_lines + n_lines))
            in_cell ^= n_quotes % 2 == 1
        return blocks

    @property
    def n_lines_between(self) -> int:
        return sum(block.n_lines for block in self.middle)

    def ends(self) -> str:
        return decode(self.head + self.tail, self.codec)

    def true_lines(self, lines: np.ndarray) -> np.ndarray:
        """From numbers of lines in the `ends` to those in the file."""
        return np.where(lines > self.head.count(b"\n"), lines + self.n_lines_between, lines)

    def blocks_from(self, line: int) -> list[Block]:
        """The text from this line of the head on."""
        lines = self.head.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        # A carriage return alone ends a line too, which only the general reader knows.
        if len(lines) != self.head.count(b"\n") or line > len(lines):
            raise Irregular
        first = Block(len(self.head) - sum(map(len, lines[line - 1 :])), len(self.head), len(lines) - line + 1)
        return [first, *self.middle, Block(self.size - len(self.tail), self.size, self.tail.count(b"\n"))]
