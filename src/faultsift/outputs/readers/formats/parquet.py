"""Parquet files that other programs wrote."""

from collections.abc import Iterator
from pathlib import Path

from faultsift.outputs.checks import chunk_rows
from faultsift.outputs.readers.formats.base import FORMATS, Format
from faultsift.outputs.readers.raw import RawTable, arrow_columns
from faultsift.outputs.storage.format import open_parquet

_LEAST_ROWS_OF_MANY_COLUMNS = 4096  # each column of each chunk costs a few calls


@FORMATS.register("parquet")
class Parquet(Format):
    """List columns, or a column for each class."""

    suffixes = (".parquet", ".pq")
    start = b"PAR1"

    def tables(self, path: Path) -> Iterator[RawTable]:
        with open_parquet(path) as file:
            skipped = set(filter(self.skip, file.schema_arrow.names)) if self.skip else set()
            names = [name for name in file.schema_arrow.names if name not in skipped]
            if self.whole or not file.metadata.num_rows:
                table = file.read(names, use_threads=False)
                yield RawTable(path, arrow_columns(table), range(len(table)))
                return
            group = file.metadata.row_group(0)
            chunks = map(group.column, range(group.num_columns))
            values = sum(
                each.num_values for each in chunks if each.path_in_schema.split(".")[0] not in skipped
            )
            size, start = chunk_rows(values // max(group.num_rows, 1)), 0
            size = max(size, _LEAST_ROWS_OF_MANY_COLUMNS) if 100 < len(names) < 10_000 else size
            for batch in file.iter_batches(size, columns=names, use_threads=False):
                yield RawTable(path, arrow_columns(batch), range(start, start + len(batch)), batch=batch)
                start += len(batch)
