"""The options that several commands share."""

from typing import Annotated

from typer import Option

CATALOG_HELP = "demo, a CSV, TSV, Excel, JSON or JSON Lines file, or a folder in the Amazon layout."
MarketOption = Annotated[str, Option(help="A shipped market's name, or a YAML file. A wrong name lists them.")]
CatalogOption = Annotated[str, Option(help=CATALOG_HELP)]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
ColumnsOption = Annotated[
    list[str] | None, Option("--column", help='Name a column of the catalogue, as in cost="EK netto". Repeatable.')
]
