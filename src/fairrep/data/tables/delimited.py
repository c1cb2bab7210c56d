"""CSV and TSV files, with every cell as the text that was written."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.csv

from fairrep.data.tables.columns import header_names
from fairrep.data.tables.layout import SAMPLE_ROWS, find_header
from fairrep.errors import InputError

# In order of preference: a file with decimal commas may split evenly on commas too.
_SEPARATORS = "\t;|,"
_BLOCK_BYTES = 4 << 20  # also the longest row that can be read


@dataclass(frozen=True)
class Dialect:
    separator: str
    names: list[str]
    header_end: int  # lines up to and including the header


def find_dialect(path: Path) -> Dialect:
    with _text(path) as text:
        declared = re.fullmatch(r'"?sep=(.)"?\s*', text.readline(100))
    separators = declared[1] if declared else _SEPARATORS
    samples = {separator: _sample(path, separator)[bool(declared) :] for separator in separators}
    separator = max(separators, key=lambda one: _evenness(samples[one]))
    if not samples[separator]:
        raise InputError(f"{path} is empty.")
    lines, rows = zip(*samples[separator], strict=True)
    at = find_header(rows)
    header, body = rows[at], rows[at + 1 :]
    # Some programs end the header, or else each row, with one more separator.
    widths = {len(row) for row in body}
    if len(widths) == 1:
        width = widths.pop()
        shared = min(width, len(header))
        if not any(cell.strip() for row in rows[at:] for cell in row[shared:]):
            header = [*header, *[""] * width][:width]
    return Dialect(separator, header_names(header, path), lines[at])


def read_delimited(path: Path, dialect: Dialect) -> Iterator[pa.RecordBatch]:
    def skip_if_empty(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.replace(dialect.separator, "").strip() else "skip"

    quotes_checked = False
    try:
        for batch in pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(
                column_names=dialect.names, skip_rows=dialect.header_end, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                newlines_in_values=True,
                invalid_row_handler=skip_if_empty,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(dialect.names, pa.string())),
        ):
            # Arrow lets an unclosed quote swallow the rows after it, as one cell of many lines.
            if not quotes_checked and any(map(_has_line_break, batch.columns)):
                _refuse_malformed_lines(path, dialect)
                quotes_checked = True
            yield batch
    except (pa.ArrowInvalid, OSError):
        # Arrow's own message quotes the row.
        if _refuse_malformed_lines(path, dialect):
            raise InputError(f"{path} cannot be read as a table. Save it again as CSV.") from None


@contextmanager
def _text(path: Path) -> Iterator[IO[str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as text:
            yield text
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is not a whole gzip file.") from None


def _rows(path: Path, separator: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line on which it ends.

    Quotes are checked below the first `skip` lines, if that is given.
    """
    csv.field_size_limit(max(csv.field_size_limit(), _BLOCK_BYTES))
    with _text(path) as text:
        reader = csv.reader(islice(text, skip, None), delimiter=separator, strict=bool(skip))
        line = skip
        try:
            for row in reader:
                line = skip + reader.line_num
                if any(map(str.strip, row)):
                    yield line, row
        except csv.Error:
            raise InputError(
                f'{path}, line {line + 1}: a quotation mark is not closed. Write "" for one that '
                "is part of a quoted value."
            ) from None


def _sample(path: Path, separator: str) -> list[tuple[int, list[str]]]:
    return list(islice(_rows(path, separator), SAMPLE_ROWS))


def _evenness(sample: list[tuple[int, list[str]]]) -> int:
    """How many rows split into the same number of cells, two or more."""
    widths = Counter(len(row) for _, row in sample if len(row) > 1)
    return max(widths.values(), default=0)


def _has_line_break(column: pa.Array) -> bool:
    text = column.buffers()[2].to_pybytes()  # all the cells end to end, for one quick search
    return b"\n" in text or b"\r" in text


def _refuse_malformed_lines(path: Path, dialect: Dialect) -> int:
    """Name the first line that breaks the table. Returns the number of rows if none does."""
    count = 0
    for line, row in _rows(path, dialect.separator, dialect.header_end):
        count += 1
        if len(row) != len(dialect.names):
            raise InputError(
                f"{path}, line {line}: {len(row)} cells, but the header has {len(dialect.names)}. "
                f"Quote values that hold {dialect.separator!r}, and remove notes and broken rows."
            )
    return count
