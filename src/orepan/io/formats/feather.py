"""Feather, which is Arrow's own file format."""

from pathlib import Path
from typing import IO

import pyarrow as pa

from orepan.io.formats.arrow_tables import refusing_damage, source_of_table
from orepan.io.options import ReadOptions
from orepan.io.source import Source, check_size, check_unpacked_size


def read(path: Path, options: ReadOptions) -> Source:
    """Read a batch at a time, as only that shows how large a compressed file is."""
    with refusing_damage("Feather"), path.open("rb") as file:
        reader = pa.ipc.open_file(file)
        _check_rows(file, len(reader.schema))
        batches = []
        n_bytes = 0
        for i in range(reader.num_record_batches):
            batches.append(reader.get_batch(i))
            n_bytes += batches[-1].get_total_buffer_size()
            check_unpacked_size(n_bytes)
        return source_of_table(pa.Table.from_batches(batches, reader.schema))


def _check_rows(file: IO[bytes], n_columns: int) -> None:
    """The file does not state its rows, so they are counted in its first column alone."""
    reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=[0] if n_columns else None))
    n_rows = 0
    for i in range(reader.num_record_batches):
        n_rows += len(reader.get_batch(i))
        check_size(n_rows, n_columns)
