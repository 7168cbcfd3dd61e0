"""CSV files of videos and times, as spreadsheets save them.

A table is UTF-8, with or without a byte order mark, and its fields are split by commas, semicolons,
tabs or bars. Its header may lie below a title, with the columns in any order and letter case.
"""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from eded.errors import EdedError
from eded.host.runtime.files import blaming

_SEPARATORS = ",;\t|"
_UNIT = re.compile(r" (in )?(s|secs?|seconds|(hh? )?mm ss)$")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)(?: ?([ap])m)?")
_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d\d?)?")
_GROUPED = re.compile(r"([1-9]\d{0,2}([ ',.])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class Row:
    """A row's text by column. Its `number` is the one that a spreadsheet shows."""

    path: Path
    number: int
    cells: Mapping[str, str]

    def fault(self, cause: str) -> EdedError:
        return EdedError(f"{self.path}: row {self.number}: {cause}")

    def video(self) -> Path:
        """The `video` column's file, which is relative to the table's folder."""
        name = self.cells["video"]
        if not name:
            raise self.fault("no video; name one in every row")
        path = self.path.parent / name.replace("\\", "/")
        # Spreadsheets and file systems need not compose accents alike.
        for spelling in (str(path), *(unicodedata.normalize(f, str(path)) for f in ("NFC", "NFD"))):
            if os.path.isfile(spelling):  # noqa: PTH113 (Path's raises on an overlong name)
                return Path(os.path.normpath(spelling))
        raise self.fault(f"no video file {name!r}; give its path from the folder of this CSV")


class Times:
    """Reads times. A mark that might group thousands is judged by the table's other times."""

    def __init__(self, rows: Iterable[Row], columns: Sequence[str]) -> None:
        texts = [_bare(row.cells[column]) for row in rows for column in columns]
        clear = [text for text in texts if not _THOUSANDS_OR_DECIMAL.fullmatch(text)]
        marks = {found[1] for text in clear if (found := re.search(r"([.,])\d+$", text))}
        self._decimal_marks = marks or {"."}

    def seconds(self, row: Row, column: str) -> float:
        text, shown = _bare(row.cells[column]), f"{column} {row.cells[column]!r}"
        if clock := _CLOCK.fullmatch(text):
            hours = int(clock[1] or 0)
            if clock[4]:  # a spreadsheet shows 0:00:05 as 12:00:05 AM
                hours = hours % 12 + 12 * (clock[4] == "p")
            if int(clock[2]) < 60 if clock[1] else not clock[4]:
                return 3600 * hours + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
        if unclear := _THOUSANDS_OR_DECIMAL.fullmatch(text):
            if self._decimal_marks != {unclear[1]}:
                whole = text.replace(unclear[1], "")
                raise row.fault(
                    f"{shown} may be {int(whole) / 1000} or {whole} seconds; "
                    f"write {text}0 or {whole}"
                )
        elif grouped := _GROUPED.fullmatch(text):
            text = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
        if not _NUMBER.fullmatch(text):
            raise row.fault(f"{shown} is not a time; write seconds such as 75.5, or 0:01:15.5")
        return float(text.replace(",", "."))


def read_table(path: Path, columns: Mapping[str, Sequence[str]]) -> list[Row]:
    """The rows below the header. `columns` gives the other headings that each may have."""
    text = _read_text(path)
    nearest: dict[str, list[int]] = {}
    for separator in _SEPARATORS:
        lines = _lines(path, text, separator)
        for index, header in enumerate(lines):
            places = _places(header, columns)
            if len(places) == len(columns):
                return _rows(path, lines, index, places)
            nearest = max(nearest, places, key=len)
    missing = ", ".join(column for column in columns if column not in nearest)
    raise EdedError(f"{path}: no column named {missing}; add a header of {', '.join(columns)}")


def _read_text(path: Path) -> str:
    try:
        with blaming(path, "cannot read", "check the path"):
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise EdedError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error


def _lines(path: Path, text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in line] for line in reader]
    except csv.Error as error:
        raise EdedError(f"{path}: row {reader.line_num}: {error}; save it as CSV") from error


def _places(header: Sequence[str], columns: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    headings = [_UNIT.sub("", re.sub(r"[\W_]+", " ", cell.casefold()).strip()) for cell in header]
    places = {
        column: [place for place, heading in enumerate(headings) if heading == column]
        or [place for place, heading in enumerate(headings) if heading in others]
        for column, others in columns.items()
    }
    return {column: found for column, found in places.items() if found}


def _rows(path: Path, lines: list[list[str]], top: int, places: dict[str, list[int]]) -> list[Row]:
    header, rows = lines[top], []
    for column, found in places.items():
        if len(found) > 1:
            raise EdedError(f"{path}: row {top + 1}: two columns give the {column}; remove one")
    width = max(place for place, heading in enumerate(header) if heading) + 1
    for number, line in enumerate(lines[top + 1 :], top + 2):
        padded = line + [""] * width
        row = Row(path, number, {column: padded[place] for column, (place,) in places.items()})
        if any(line[len(header) :]):
            raise row.fault("more cells than the header; put quotes around a cell with a comma")
        if any(row.cells.values()) and line != header:
            rows.append(row)
    return rows


def _bare(text: str) -> str:
    """Without a unit, and with the odd spaces and apostrophes of number formats made plain."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return re.sub(r"^[+']| ?(s|secs?|seconds)$", "", plain)
