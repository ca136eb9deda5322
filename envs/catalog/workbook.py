"""Reads the visible sheets of an xlsx, xls or ods workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from haggler.configs.errors import InputError
from haggler.envs.catalog.currencies import currency_named
from haggler.envs.catalog.rows import MAX_ROWS, CellNumber, Sheet, SheetCell, SheetLine, Unreadable, check_size

MAX_UNPACKED_BYTES = 512 * 2**20
ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UNCOMPUTED = Unreadable("a formula with no stored result; open the file in a spreadsheet and save it")

# Calamine gives values alone, so the rest comes from the XML, where a parser would take seconds longer than these.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,9})([0-9]{1,12})"[^<>/]*>')
_FAR_CELL = re.compile(rb' r="(?:[A-Z][A-Z]+[0-9]+|[A-Z][0-9]{7,})"[^<>/]*>')
_BARE_FORMULA = re.compile(
    rb' r="([A-Z]+)([0-9]+)"(?![^<>]*t="str")[^<>/]*><f(?: [^<>]*)?(?:/>|>[^<]*</f>)(<v ?/>|<v></v>)?</c>'
)
_ERROR = re.compile(rb' r="([A-Z]+)([0-9]+)"[^<>]* t="e"[^<>/]*>(?:<f[^<]*(?:</f>)?)?<v>([^<]*)')
_ODS_ELEMENT = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?=[\s/>])([^<>]*)>")
_ODS_REPEATS = re.compile(rb"""-repeated=["']([0-9]{1,12})""")
_STYLED = rb' r="([A-Z]+)([0-9]+)"[^<>]* s="(%s)"[^<>/]*>'


def workbook_sheets(path: Path, data: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
        if archive and sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB")
        parts, formats = (_sheet_parts(archive), _formats(archive)) if archive else ({}, {})
        if archive and "content.xml" in archive.namelist():
            _check_ods_extent(path, archive.read("content.xml"))
        book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                xml = archive.read(parts[about.name]) if archive and about.name in parts else b""
                _check_extent(path, xml)
                values = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
                sheets.append(Sheet(_lines(values, xml, formats), about.name, "row"))
    except PasswordError:
        raise InputError(f"{path}: the workbook has a password; save a copy without one") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError, EOFError, RuntimeError):
        raise InputError(f"{path}: not a text file, nor a sound xlsx, xls or ods workbook; save it again") from None
    return sheets


def _elements(archive: zipfile.ZipFile, part: str, pattern: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(part)).findall(pattern) if part in archive.namelist() else []


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    targets = {link.get("Id"): link.attrib["Target"] for link in _elements(archive, "xl/_rels/workbook.xml.rels", "*")}
    return {
        sheet.attrib["name"]: "xl/" + targets[link].removeprefix("/").removeprefix("xl/")
        for sheet in _elements(archive, "xl/workbook.xml", "{*}sheets/*")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _formats(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """The styles that change what a number says: to a currency, to "%", or to a row of zeros that pads it."""
    codes = {"9": "%", "10": "%"}
    for element in _elements(archive, "xl/styles.xml", "{*}numFmts/*"):
        code = element.attrib["formatCode"].split(";")[0]
        # [$€-407] is a sign and a locale. After _ or * comes a character of padding.
        bare = re.sub(r'\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].|["\\#0?., ]', r"\1", code)
        codes[element.attrib["numFmtId"]] = (
            code if re.fullmatch("00+", code) else currency_named(bare) or ("%" if bare == "%" else "")
        )
    styles = enumerate(_elements(archive, "xl/styles.xml", "{*}cellXfs/*"))
    return {b"%d" % index: meaning for index, style in styles if (meaning := codes.get(style.get("numFmtId", "")))}


def _check_extent(path: Path, xml: bytes) -> None:
    """Calamine fills in the whole rectangle, so one stray cell far from the rest could use up the memory."""
    if not _FAR_CELL.search(xml):
        return
    cells = _FILLED_CELL.findall(xml)
    columns = max(map(_index, {letters for letters, _ in cells}), default=0) + 1
    rows = max((int(row) for _, row in cells), default=0)
    # Excel's last row is a little past the limit, and products are counted later.
    check_size(path, rows if rows > 2**20 else min(rows, MAX_ROWS), columns)


def _check_ods_extent(path: Path, xml: bytes) -> None:
    """The same for ods, which gives no positions, but says how often a row or a cell repeats."""
    row = column = rows = columns = 0
    for kind, attributes in _ODS_ELEMENT.findall(xml):
        count = int(repeated[1]) if (repeated := _ODS_REPEATS.search(attributes)) else 1
        if not kind:
            row = rows = columns = 0
        elif kind == b"-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value-type=" in attributes and (row > rows or column > columns):
                rows, columns = row, max(columns, column)
                check_size(path, rows if rows > 2**20 else min(rows, MAX_ROWS), columns)


@cache
def _index(letters: bytes) -> int:
    return (_index(letters[:-1]) + 1) * 26 + letters[-1] - ord("A") if letters else -1


def _lines(values: list[list[Any]], xml: bytes, formats: dict[bytes, str]) -> list[SheetLine]:
    rows: list[list[SheetCell]] = [
        [
            value.strip()
            if type(value) is str
            else CellNumber(value)
            if type(value) in (float, int)
            else _neither(value)
            for value in row
        ]
        for row in values
    ]
    for row, column, style in _found(re.compile(_STYLED % b"|".join(formats)), xml if formats else b"", rows):
        if isinstance(cell := rows[row][column], CellNumber):
            rows[row][column] = _formatted(cell, formats[style])
    for row, column, _ in _found(_BARE_FORMULA, xml if b"<f" in xml else b"", rows):
        rows[row][column] = _UNCOMPUTED
    for row, column, error in _found(_ERROR, xml if b't="e"' in xml else b"", rows):
        rows[row][column] = Unreadable(f"the error {error[:20].decode(errors='replace')}; mend its formula")
    return [(number, cells) for number, cells in enumerate(rows, 1) if any(cells)]


def _found(pattern: re.Pattern[bytes], xml: bytes, rows: list[list[SheetCell]]) -> Iterator[tuple[int, int, bytes]]:
    for letters, number, detail in pattern.findall(xml):
        row, column = int(number) - 1, _index(letters)
        if 0 <= row < len(rows) and column < len(rows[row]):
            yield row, column, detail


def _neither(value: object) -> SheetCell:
    return Unreadable(f"{value}, which is not a text or a number; format the column as text and type it again")


def _formatted(cell: CellNumber, meaning: str) -> SheetCell:
    if meaning == "%":
        return f"{cell.value:.2%}"
    if meaning.startswith("0"):
        return f"{cell.value:0{len(meaning)}.0f}" if cell.value % 1 == 0 else cell
    return CellNumber(cell.value, meaning)
