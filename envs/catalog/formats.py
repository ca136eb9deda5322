"""Reads delimited text, JSON and workbooks as sheets."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from haggler.configs.errors import InputError
from haggler.configs.files import decode, read_bytes, without_fence
from haggler.envs.catalog.money import CellNumber, amount_in, currency_named
from haggler.envs.catalog.rows import (
    MAX_CATALOG_BYTES,
    MAX_ROWS,
    MAX_ROWS_ABOVE_HEADER,
    RowProblem,
    Sheet,
    SheetCell,
    SheetLine,
    Unreadable,
    check_size,
    report,
)

SEPARATORS = ",;\t|"

# What a spreadsheet would take for a formula, a number or a date. An apostrophe before it keeps it text.
_NOT_TEXT = re.compile(r"'*(?:[-=+@\uff1d\uff0b\uff0d\uff20].*|[0-9][-0-9.,/:Ee+]*)", re.DOTALL)
_GUARDS = ("'", "=")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


def sheets_in(path: Path, fit: Callable[[Sheet], tuple[int, int]]) -> tuple[list[Sheet], list[str]]:
    """A file's sheets, with notes on what was guessed or left out. `fit` scores a sheet by its header.

    It goes by the content, since many an ".xls" export is text.
    """
    data = read_bytes(path, MAX_CATALOG_BYTES)
    if data.startswith((ZIP, OLE)):
        sheets, notes = _workbook_sheets(path, data)
    else:
        text, notes = decode(data, path)
        is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text)
        sheets = json_sheets(path, text) if is_json else [_split_text(path, without_fence(text), fit)]
    if not any(sheet.lines for sheet in sheets):
        raise InputError(f"{path}: the file is empty")
    return [sheet for sheet in sheets if sheet.lines], notes


def _split_text(path: Path, text: str, fit: Callable[[Sheet], tuple[int, int]]) -> Sheet:
    """Splits at the separator under which the top rows `fit` best."""
    declared = re.match(r'"?sep=([^\w\s"])', text, re.IGNORECASE)
    tops = [
        Sheet(list(islice(_text_lines(path, text[:100_000], mark, False), MAX_ROWS_ABOVE_HEADER + 1)), separator=mark)
        for mark in (declared[1] if declared else "") + SEPARATORS
    ]
    if not (tops := [top for top in tops if top.lines]):
        return Sheet([])
    separator = max(tops, key=fit).separator
    if '"' not in text and text.count("\n") > MAX_ROWS:  # each line is then a row, and counting beats parsing
        check_size(path, len(re.findall(r"\n\w", text)) - MAX_ROWS_ABOVE_HEADER)
    # Strict, because an unclosed quotation mark would otherwise swallow the rows below it.
    lines = list(islice(_text_lines(path, text, separator, True), MAX_ROWS + MAX_ROWS_ABOVE_HEADER + 2))
    check_size(path, len(lines) - MAX_ROWS_ABOVE_HEADER - 1)
    return Sheet(lines, separator=separator)


def _text_lines(path: Path, text: str, separator: str, strict: bool) -> Iterator[SheetLine]:
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    while True:
        number, start = reader.line_num + 1, source.tell()
        try:
            row = next(reader, None)
        except csv.Error as error:
            line = text[start : source.tell()]
            if reader.line_num > number or line.count('"') % 2 or len(line) > csv.field_size_limit():
                raise InputError(f"{path}, line {number}: {error}; check the quotation marks") from None
            row = _split_loosely(line.rstrip("\r\n"), re.escape(separator))
        if row is None:
            return
        rows = [row]
        if reader.line_num > number:
            rows = _swallowed_rows(text[start : source.tell()], separator, len(row)) or rows
        for offset, row in enumerate(rows):
            cells: list[SheetCell] = [_unguarded(cell) if cell[:1] in _GUARDS else cell for cell in map(str.strip, row)]
            if any(cells):
                yield number + offset, cells


def _swallowed_rows(record: str, separator: str, width: int) -> list[list[str]]:
    """In a file that quotes nothing, a stray quotation mark joins the rows down to the next, such as an inch mark.

    A real cell of several lines differs: its lines are not each a full row with an amount in it.
    """
    rows = [line.split(separator) for line in record.splitlines()]
    return rows if all(len(row) == width and any(map(amount_in, row)) for row in rows if any(row)) else []


def _split_loosely(line: str, separator: str) -> list[str]:
    """For exports that quote nothing, where a title such as `"Oslo" chair` only looks quoted."""
    cells = re.findall(rf'(?:^|{separator})(?: *"((?:[^"]|"")*)" *(?={separator}|$)|([^{separator}]*))', line)
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _unguarded(cell: str) -> str:
    """Exports write '007 or ="007" to keep a spreadsheet from making it 7."""
    if formula := _TEXT_FORMULA.fullmatch(cell):
        return formula[1].strip()
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.fullmatch(cell) else cell


def as_text(text: str) -> str:
    """The cell that a spreadsheet, and our own reader, take for this text."""
    return f"'{text}" if _NOT_TEXT.fullmatch(text) else text


MAX_DEPTH = 5  # how far down products, and then their keys, are looked for
_NOT_PLAIN = Unreadable("not a text or a number")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def json_sheets(path: Path, text: str) -> list[Sheet]:
    text = without_fence(text if "\n" in text else text.replace("\r", "\n"))
    if not text.strip():
        return []
    try:
        document = _parse(path, text)
    except json.JSONDecodeError as error:
        first = text.lstrip().partition("\n")[0].rstrip(", \r")
        if not (first.startswith("{") and first.endswith("}")):
            raise InputError(f"{path}, line {error.lineno}: {_cause(error)}") from None
        return [_sheet(path, _json_lines(path, text), "", "line")]
    lists = [(name, list(enumerate(records, 1))) for name, records in _lists(document, "", MAX_DEPTH)]
    if not lists:
        raise InputError(f"{path}: holds no rows; expected a JSON list of objects")
    return [_sheet(path, records, name if len(lists) > 1 else "", "item") for name, records in lists]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] != value:
                record[key] = Unreadable("set twice; keep one")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _parse(path: Path, text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise InputError(f"{path}: nested far deeper than a list of objects") from None
    except ValueError:
        raise InputError(f"{path}: holds a number with thousands of digits") from None


def _cause(error: json.JSONDecodeError) -> str:
    rest, hint = error.doc[error.pos : error.pos + 2], ""
    if rest.startswith(("//", "/*", "#")):
        hint = "; delete the comment"
    elif rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        hint = "; delete the comma after the last item"
    return f"not JSON: {error.msg} (character {error.colno}){hint}"


def _json_lines(path: Path, text: str) -> list[tuple[int, Any]]:
    lines = [(number, line.rstrip(", \t\r")) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    check_size(path, len(lines))
    records, problems = [], []
    for number, line in lines:
        try:
            records.append((number, _parse(path, line)))
        except json.JSONDecodeError as error:
            problems.append(RowProblem(f"line {number}", _cause(error)))
    report(path, problems)
    return records


def _lists(value: Any, name: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Every place where the products might be."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        yield name, value
    elif isinstance(value, dict) and value and depth:
        if all(isinstance(item, dict) and len(item) > 2 for item in value.values()):
            yield name, [{"id": key} | item for key, item in value.items()]
        elif not name and len(value) >= 3:
            yield name, [value]  # JSON Lines with one line
        shared = {key: item for key, item in value.items() if key.lower() == "currency"}
        for key, item in value.items():
            for place, records in _lists(item, f"{name}.{key}" if name else key, depth - 1):
                yield place, [shared | record if isinstance(record, dict) else record for record in records]


def _sheet(path: Path, records: list[tuple[int, Any]], name: str, unit: str) -> Sheet:
    check_size(path, len(records))
    strays = [number for number, record in records if not isinstance(record, dict)]
    report(path, [RowProblem(f"{unit} {number}", "expected a JSON object") for number in strays])
    rows = [(number, _flat(record, "", MAX_DEPTH)) for number, record in records]
    keys = list({key: None for _, row in rows for key in row})
    check_size(path, len(rows), len(keys))
    lines: list[SheetLine] = [(number, [row.get(key, "") for key in keys]) for number, row in rows]
    return Sheet([(0, [*keys]), *lines], name, unit, lettered=False)


def _flat(record: dict[str, Any], prefix: str, depth: int) -> dict[str, SheetCell]:
    """{"price": {"amount": 5}} has the column "price.amount"."""
    cells: dict[str, SheetCell] = {}
    for key, value in record.items():
        if isinstance(value, str):
            cells[prefix + key] = (value if value.isascii() else _HALF_CHARACTER.sub("\ufffd", value)).strip()
        elif type(value) in (int, float):
            cells[prefix + key] = CellNumber(value)
        elif isinstance(value, dict) and depth:
            cells |= _flat(value, f"{prefix}{key}.", depth - 1)
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            cells |= _flat({key: ", ".join(value)}, prefix, 0)
        else:
            cells[prefix + key] = "" if value is None else value if isinstance(value, Unreadable) else _NOT_PLAIN
    return cells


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


def _workbook_sheets(path: Path, data: bytes) -> tuple[list[Sheet], list[str]]:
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
                sheets.append(Sheet(_cells(values, xml, formats), about.name, "row"))
    except PasswordError:
        raise InputError(f"{path}: the workbook has a password; save a copy without one") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError, EOFError, RuntimeError):
        raise InputError(f"{path}: not a text file, nor a sound xlsx, xls or ods workbook; save it again") from None
    hidden = [about.name for about in book.sheets_metadata if about.visible != SheetVisibleEnum.Visible]
    return sheets, [f"Left out {name!r}, which is hidden." for name in hidden]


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


def _cells(values: list[list[Any]], xml: bytes, formats: dict[bytes, str]) -> list[SheetLine]:
    rows = [list(map(_cell, row)) for row in values]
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


def _cell(value: Any) -> SheetCell:
    if type(value) is str:
        return value.strip()
    if type(value) in (float, int):
        return CellNumber(value)
    cause = f"{value}, which is not a text or a number; format the column as text and type it again"
    return Unreadable(cause, value.isoformat() if isinstance(value, date) else "")


def _formatted(cell: CellNumber, meaning: str) -> SheetCell:
    if meaning == "%":
        return f"{cell.value:.2%}"
    if meaning.startswith("0"):
        return f"{cell.value:0{len(meaning)}.0f}" if cell.value % 1 == 0 else cell
    return CellNumber(cell.value, meaning)
