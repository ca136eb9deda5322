"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from haggler.envs.catalog.products import SPLITS

CATALOG_HELP = "demo, a CSV, TSV, Excel, JSON or JSON Lines file, or a folder in the Amazon layout."
MarketOption = Annotated[
    str, Option(help="A shipped market's name, a YAML file, or FILE.py:NAME. A wrong name lists them.")
]
OwnMarketOption = Annotated[
    str | None, Option(help="A shipped market, a YAML file, or FILE.py:NAME. By default an adapter's own, or market.")
]
CatalogOption = Annotated[str, Option(help=CATALOG_HELP)]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
ColumnsOption = Annotated[
    list[str] | None,
    Option(
        "--column", help='Name a column, as in cost="EK netto", or give cost_from=FILE or cost_from=60%. Repeatable.'
    ),
]
SkipOption = Annotated[bool, Option("--skip-bad-rows", help="Load the usable rows, and count the others by cause.")]

# Those of an evaluation and an audit.
SeedOption = Annotated[int, Option(help="Chooses the games.")]
SplitOption = Annotated[str, Option(help=f"Which products: {', '.join(SPLITS)}.")]
RestrictOption = Annotated[bool, Option(help="Keep local models to well-formed moves, in the compact dialect.")]
TemperatureOption = Annotated[float, Option(min=0, max=100, help="For local models; 0 is greedy.")]
DialectOption = Annotated[
    Literal["compact", "dialogue"] | None,
    Option(help="For models with none of their own. API models default to dialogue, local ones to the market's."),
]
ApiConfigOption = Annotated[Path | None, Option(help="A YAML file of prices and request settings.")]
ConcurrencyOption = Annotated[int, Option(min=1, max=512, help="API calls in flight.")]
MaxCostOption = Annotated[float | None, Option(min=0, help="The cap on API costs, in dollars; inf for none.")]
DryRunOption = Annotated[bool, Option("--dry-run", help="Estimate API tokens and cost, and play nothing.")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Drop games in the folder that no longer apply.")]
