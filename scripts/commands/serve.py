"""`haggler serve`."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haggler.agents.manifest import MANIFEST_NAME, read_manifest
from haggler.agents.roster import NAMES, NEED_THE_SOLVER, Roster, is_api, model_folder
from haggler.agents.solver.induction import solve
from haggler.envs.catalog.load import load_catalog
from haggler.envs.market.definition import load_market
from haggler.scripts.commands.options import CatalogOption, ColumnsOption


def serve_command(
    player: Annotated[str, Argument(help=f"{', '.join(NAMES)}, or an adapter's folder.")],
    catalog: CatalogOption = "demo",
    guard: Annotated[str, Option(help="default, or a YAML file of rules.")] = "default",
    market: Annotated[
        str | None, Option(help="A shipped market or a YAML file. By default, the one that an adapter trained in.")
    ] = None,
    column: ColumnsOption = None,
    database: Annotated[Path, Option(help="The SQLite file for negotiations, deals and the log.")] = Path(
        "haggler.sqlite"
    ),
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    move_timeout: Annotated[
        float, Option(min=0.001, max=3600, help="Seconds for one move, after which the scripted fallback makes it.")
    ] = 30,
    api_config: Annotated[Path | None, Option(help="A YAML file of request settings, for an API player.")] = None,
) -> None:
    """Negotiate over HTTP, behind a guard. The operator's token is read from HAGGLER_TOKEN."""
    from haggler.agents.guard.gate import load_guard
    from haggler.serve.app import create_app, listen, operator_token, run
    from haggler.serve.batcher import Batcher
    from haggler.serve.desk import Desk, check_setup
    from haggler.serve.store import Store

    token = operator_token()
    player = _with_kind(player)
    manifest = read_manifest(folder) if (folder := model_folder(player)) else None
    rules = load_market(manifest.market if manifest and market is None else market or "market")
    products, gate = load_catalog(catalog, column), load_guard(guard)
    check_setup(rules, products, gate)
    if player == "probe":
        print("warning: probe's last offer gives its cost or budget away; see docs/reference/guard.md", file=sys.stderr)
    if player in NEED_THE_SOLVER:
        solve(rules, products[0], reads_bids=player == "optimal")  # or else every move would fail
    roster = Roster(rules, products, api_config=api_config)
    make = roster.maker(player)

    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        store = stack.enter_context(closing(Store(database.expanduser())))
        # An API client gives up for good after a long outage, which suits an evaluation but not a service.
        renew = (lambda: roster.maker(player)().player) if is_api(player) else None
        batcher = Batcher(make().player, move_timeout, renew)
        desk = stack.enter_context(closing(Desk(store, rules, products, gate, batcher, player)))
        app, address = create_app(desk, token), f"[{host}]" if ":" in host else host
        print(f"{player} is the {rules.role}. Products: {len(products):,}. Guard: {guard}. Database: {database}.")
        print(f"Serving on http://{address}:{listener.getsockname()[1]} (see /docs). Ctrl-C stops.", flush=True)
        run(app, listener, move_timeout)


def _with_kind(player: str) -> str:
    """A bare folder is a local model, and a run's folder stands for its adapter."""
    folder = Path(player).expanduser()
    if not player or player in NAMES or not folder.is_dir():
        return player
    return f"hf:{folder / 'adapter' if (folder / 'adapter' / MANIFEST_NAME).exists() else folder}"
