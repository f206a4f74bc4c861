"""Feather, which is Arrow's own file format."""

from pathlib import Path

import pyarrow as pa

from orepan.io.formats.arrow_tables import refusing_damage, source_of_table
from orepan.io.options import ReadOptions
from orepan.io.source import Source, check_size, check_unpacked_size


def read(path: Path, options: ReadOptions) -> Source:
    """Read a batch at a time, as only that shows how large a compressed file is."""
    with refusing_damage("Feather"), path.open("rb") as file:
        reader = pa.ipc.open_file(file)
        batches = []
        n_rows = n_bytes = 0
        for i in range(reader.num_record_batches):
            batches.append(reader.get_batch(i))
            n_rows += len(batches[-1])
            n_bytes += batches[-1].get_total_buffer_size()
            check_size(n_rows, len(reader.schema))
            check_unpacked_size(n_bytes)
        return source_of_table(pa.Table.from_batches(batches, reader.schema))
