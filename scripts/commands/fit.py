"""`haggler fit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haggler.envs.catalog.columns import with_skipping
from haggler.scripts.commands.options import SkipOption
from haggler.scripts.commands.terminal import printable


def fit_command(
    log: Annotated[Path, Argument(help="An offer log: CSV, a workbook, JSON, or the service's database.")],
    out: Annotated[Path, Option(help="The market file to write. A plot and the held-out buyers go beside it.")],
    catalog: Annotated[str | None, Option(help="The catalogue, for a log that gives no list prices.")] = None,
    columns: Annotated[
        list[str] | None,
        Option("--column", help='Name a column, as in price="Amount", or codes, as in accepted=1,9. Repeatable.'),
    ] = None,
    market: Annotated[str, Option(help="The market whose turns, discount and dialect to keep.")] = "market",
    cautious: Annotated[
        bool | None,
        Option(
            help="Credit buyers with only the money and patience that they showed. The default, except for a database."
        ),
    ] = None,
    folds: Annotated[int, Option(min=1, max=100, help="Hold out one in this many buyers; 1 holds out none.")] = 5,
    fold: Annotated[int, Option(min=0, help="Which part to hold out.")] = 0,
    skip_bad_rows: SkipOption = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the files of an earlier fit.")] = False,
) -> None:
    """Turn an offer log into a market file whose buyers behave like yours."""
    from haggler.train.fit import fit

    flags = with_skipping(columns, skip_bad_rows)
    found = fit(
        log,
        out,
        catalog=catalog,
        columns=flags,
        market=market,
        cautious=cautious,
        folds=folds,
        fold=fold,
        overwrite=overwrite,
    )
    print(*map(printable, found.notes), f"Market: {found.market_file}", sep="\n")
    if found.plot:
        print(f"How it matches: {found.plot}\nHeld-out buyers, for haggler eval --replay: {found.held_out_log}")
