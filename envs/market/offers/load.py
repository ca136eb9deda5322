"""Loads an offer log, whatever its format, with the catalogue that goes with it."""

from collections.abc import Sequence
from pathlib import Path

from haggler.configs.errors import InputError
from haggler.configs.files import decode, read_bytes
from haggler.envs.catalog.columns import Choices, parse_choices, split_flag
from haggler.envs.catalog.delimited import split_text
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Product
from haggler.envs.catalog.rows import MAX_CATALOG_BYTES, Sheet
from haggler.envs.catalog.workbook import OLE, ZIP, workbook_sheets
from haggler.envs.market.offers.database import is_database, read_database
from haggler.envs.market.offers.sheet import HEADERS, columns_in, header_of, read_sheet
from haggler.envs.market.offers.threads import OfferLog

_IN_BOTH = ("sku", "list_price")


def load_log(
    source: str | Path, catalog: CatalogSource | None = None, columns: Sequence[str] | None = None
) -> tuple[OfferLog, Sequence[Product]]:
    """The buyers who named a price, and the products. `columns` holds the `--column` flags for both files."""
    path, flags = Path(source).expanduser(), {flag: split_flag(flag) for flag in columns or ()}
    if not path.is_file():
        raise InputError(f"{source}: no such offer log; give a CSV file, a workbook or the service's database")
    named = {field: header for field, header in flags.values() if field in HEADERS}
    theirs = [flag for flag, (field, _) in flags.items() if field not in HEADERS or field in _IN_BOTH]
    choices = parse_choices([flag for flag in theirs if flags[flag][0] not in _IN_BOTH])
    products = () if catalog is None else _catalog(catalog, theirs)
    by_sku = {product.sku: product for product in products} or None
    if is_database(path):
        log = _known(path, OfferLog(read_database(path)), by_sku, choices)
    else:
        log = read_sheet(path, _sheet(path, named), named, choices, by_sku)
    if not (threads := [thread for thread in log.threads if thread.bids]):
        raise InputError(f"{path}: no buyer in it names a price")
    silent = len(log.threads) - len(threads)
    notes = [f"Left out {silent:,} negotiations in which the buyer named no price."] if silent else []
    return log._replace(threads=threads, notes=[*log.notes, *notes]), products


def _catalog(catalog: CatalogSource, flags: Sequence[str]) -> Sequence[Product]:
    try:
        return load_catalog(catalog, flags)
    except InputError:
        # A header for the SKU or the list price may be the log's alone.
        if (own := [flag for flag in flags if split_flag(flag)[0] not in _IN_BOTH]) == flags:
            raise
        return load_catalog(catalog, own)


def _sheet(path: Path, named: dict[str, str]) -> Sheet:
    def fit(sheet: Sheet) -> tuple[int, int]:
        header = header_of(sheet, named)
        return len(columns_in(header, named)), len(header[1])

    data = read_bytes(path, MAX_CATALOG_BYTES)
    sheets = workbook_sheets(path, data) if data.startswith((ZIP, OLE)) else [split_text(path, decode(data, path), fit)]
    if not (sheets := [sheet for sheet in sheets if sheet.lines]):
        raise InputError(f"{path}: the file is empty")
    return max(sheets, key=fit)


def _known(path: Path, log: OfferLog, products: dict[str, Product] | None, choices: Choices) -> OfferLog:
    if not (gone := [thread for thread in log.threads if products and thread.sku not in products]):
        return log
    told = f"{len(gone):,} negotiations about products that the catalogue lacks, such as {gone[0].sku[:40]!r}"
    if not choices.skip_bad_rows:
        raise InputError(f"{path}: holds {told}; to leave them out, add --skip-bad-rows")
    return OfferLog([thread for thread in log.threads if products and thread.sku in products], [f"Left out {told}."])
