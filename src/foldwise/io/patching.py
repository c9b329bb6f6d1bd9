"""Rewriting a delimited file with some fields replaced or appended, and all other characters as they are."""

import csv
import gzip
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from bs4.dammit import EncodingDetector

from foldwise.config.tables import FileConfig
from foldwise.io.delimited import decode_file, iterate_rows, open_decompressed
from foldwise.io.layout import detect_layout
from foldwise.io.table import Table
from foldwise.utils.files import write_atomically

BYTE_ORDER_MARK = "\ufeff"
MAX_BYTE_ORDER_MARK_SIZE = 4
_LINE_PATTERN = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Record(NamedTuple):
    """A record of a delimited file: the number of its first line, its text as written, and its line ending."""

    line_number: int
    text: str
    line_ending: str


class FieldChange(NamedTuple):
    """New texts for one column, of which `row_indices` selects the rows among those of the table."""

    column_index: int
    row_indices: np.ndarray
    texts: np.ndarray


@dataclass(frozen=True, kw_only=True)
class DelimitedDocument:
    """The text of a delimited file, and the location of its table.

    Attributes
    ----------
    text : str
        The decoded text, without `byte_order_mark`.
    encoding, byte_order_mark, separator : str
        The format of the file.
    column_names : list of str
        The name of every column, as written.
    header_line_numbers : range
        The lines of the header. It is empty if there is none.
    row_line_numbers : list of int
        The first line of each row of the table.
    """

    text: str
    encoding: str
    byte_order_mark: str
    separator: str
    column_names: list[str]
    header_line_numbers: range
    row_line_numbers: list[int]

    @classmethod
    def from_file(cls, path: Path, file_config: FileConfig, table: Table, expected_columns: Sequence[str]) -> Self:
        """Load the file from which `read_table` has read `table` with these arguments."""
        assert table.separator is not None
        text, encoding = decode_file(path, file_config.encoding, fallback_encoding=None)
        with open_decompressed(path) as stream:
            _, marked_encoding = EncodingDetector.strip_byte_order_mark(stream.read(MAX_BYTE_ORDER_MARK_SIZE))
        layout = detect_layout(
            iterate_rows(text, table.separator, table.name), table.name, file_config, expected_columns
        )
        return cls(
            text=text,
            encoding=marked_encoding or encoding,
            byte_order_mark=BYTE_ORDER_MARK if marked_encoding else "",
            separator=table.separator,
            column_names=layout.column_names,
            header_line_numbers=layout.header_line_numbers,
            row_line_numbers=table.frame.index.tolist(),
        )

    def iterate_records(self) -> Iterator[Record]:
        """Yield every record, also those above and below the table. A quoted field may span several lines."""
        consumed_lines: list[str] = []

        def iterate_lines() -> Iterator[str]:
            for match in _LINE_PATTERN.finditer(self.text):
                consumed_lines.append(match[0])
                yield match[0]

        reader = csv.reader(iterate_lines(), delimiter=self.separator, skipinitialspace=True)
        for _ in reader:
            text = "".join(consumed_lines)
            content = text.rstrip("\r\n")
            yield Record(reader.line_num - len(consumed_lines) + 1, content, text[len(content) :])
            consumed_lines.clear()

    def split_fields(self, record: Record) -> list[str]:
        """Return the fields of a record as written, with their quotes and spaces."""
        if '"' not in record.text:
            return record.text.split(self.separator)
        separator = re.escape(self.separator)
        return re.findall(rf'((?: *"(?:[^"]|"")*+")?[^{separator}]*){separator}', record.text + self.separator)

    def read_column(self, column_index: int) -> list[str]:
        """Return the unquoted text of a column in each row of the table."""
        line_numbers = set(self.row_line_numbers)
        rows = (self.split_fields(record) for record in self.iterate_records() if record.line_number in line_numbers)
        return [_unquote("".join(fields[column_index : column_index + 1])) for fields in rows]


def _unquote(field: str) -> str:
    return "".join(next(csv.reader([field], delimiter="\0", skipinitialspace=True), []))


def _quote(text: str, separator: str) -> str:
    needs_quotes = separator in text or '"' in text or "\n" in text or "\r" in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def write_patched_copies(
    path: Path,
    document: DelimitedDocument,
    copies: Iterable[Sequence[FieldChange]],
    *,
    new_names: Sequence[str],
    separator: str,
) -> None:
    """Write `document` with its table repeated once per copy, compressed with gzip if `path` ends in `.gz`.

    Parameters
    ----------
    path : Path
        The file to write atomically.
    document : DelimitedDocument
        The source. The lines above and below its rows are written once.
    copies : iterable of sequence of FieldChange
        The changes in each copy of the rows.
    new_names : sequence of str
        The names of the columns to append. Their indices follow those of `document.column_names`.
    separator : str
        The separator to write.
    """
    writer = _PatchWriter(document, new_names, separator)
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        # A fixed name and modification time make the compressed file reproducible.
        stream = gzip.GzipFile("", "wb", fileobj=file, mtime=0) if path.suffix.lower() == ".gz" else file
        with io.TextIOWrapper(stream, document.encoding, newline="") as text_stream:
            text_stream.write(document.byte_order_mark)
            text_stream.writelines(writer.iterate_lines(copies))


class _PatchWriter:
    def __init__(self, document: DelimitedDocument, new_names: Sequence[str], separator: str) -> None:
        self.document = document
        self.new_names = [_quote(name, separator) for name in new_names]
        self.separator = separator
        self.default_line_ending = next(document.iterate_records()).line_ending or "\n"

    def iterate_lines(self, copies: Iterable[Sequence[FieldChange]]) -> Iterator[str]:
        first_line_number = self.document.row_line_numbers[0]
        last_line_number = self.document.row_line_numbers[-1]
        leading_records = itertools.takewhile(
            lambda record: record.line_number < first_line_number, self.document.iterate_records()
        )
        yield from map(self._format_other_record, leading_records)
        trailing_records: list[Record] = []
        for changes in copies:
            row_changes = dict(zip(self.document.row_line_numbers, self._group_by_row(changes), strict=True))
            trailing_records.clear()
            for record in self.document.iterate_records():
                if record.line_number in row_changes:
                    yield self._format_row(record, row_changes[record.line_number])
                elif record.line_number > last_line_number:
                    trailing_records.append(record)
                elif record.line_number > first_line_number:
                    yield self._format_other_record(record)
        yield from map(self._format_other_record, trailing_records)

    def _group_by_row(self, changes: Sequence[FieldChange]) -> list[dict[int, str]]:
        texts_by_row: list[dict[int, str]] = [{} for _ in self.document.row_line_numbers]
        for column_index, row_indices, texts in changes:
            for row_index, text in zip(row_indices.tolist(), texts.tolist(), strict=True):
                texts_by_row[row_index][column_index] = _quote(text, self.separator)
        return texts_by_row

    def _split_fields(self, record: Record) -> list[str]:
        fields = self.document.split_fields(record)
        if self.separator == self.document.separator:
            return fields
        return [_quote(_unquote(field), self.separator) for field in fields]

    def _join_fields(self, fields: Sequence[str], record: Record) -> str:
        return self.separator.join(fields) + (record.line_ending or self.default_line_ending)

    def _format_row(self, record: Record, texts_by_column: dict[int, str]) -> str:
        fields = self._split_fields(record)
        if self.new_names:
            del fields[len(self.document.column_names) :]  # The reader has checked that these are empty.
        fields += [""] * (max(texts_by_column, default=0) + 1 - len(fields))
        for column_index, text in texts_by_column.items():
            fields[column_index] = text
        return self._join_fields(fields, record)

    def _format_other_record(self, record: Record) -> str:
        fields = self._split_fields(record)
        header_line_numbers = self.document.header_line_numbers
        if record.line_number in header_line_numbers:
            is_first = record.line_number == header_line_numbers.start
            fields += self.new_names if is_first else [""] * len(self.new_names)
        return self._join_fields(fields, record)
