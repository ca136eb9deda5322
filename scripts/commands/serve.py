"""`haggler serve`."""

import sqlite3
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haggler.agents.guard.rules import seconds
from haggler.agents.manifest import MANIFEST_NAME, read_manifest
from haggler.agents.qnet.network import network_folder, read_network_manifest
from haggler.agents.roster import NAMES, NEED_THE_SOLVER, Roster, is_api, model_folder
from haggler.agents.solver.induction import solve
from haggler.agents.voice import check_fit, with_own_speaker
from haggler.configs.errors import InputError
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.load import load_catalog
from haggler.envs.engine.keys import VOICE, split_voice
from haggler.envs.engine.registry import RulesSource, load_rules
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.envs.market.rules import Market
from haggler.eval.lineup import buyer_counts, check_seat
from haggler.scripts.commands.options import CatalogOption, ColumnsOption, SkipOption
from haggler.scripts.commands.terminal import printable


def serve_command(
    player: Annotated[str, Argument(help=f"{', '.join(NAMES)}, or a run's folder. Add +voice:MODEL for words.")],
    catalog: CatalogOption = "demo",
    guard: Annotated[str, Option(help="default, or a YAML file of rules.")] = "default",
    market: Annotated[
        str | None, Option(help="A shipped market or a YAML file. By default, the one that the player trained in.")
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
    arm: Annotated[
        list[str] | None, Option(help="Another player, for an A/B test. Each negotiation draws one. Repeatable.")
    ] = None,
    min_counterparts: Annotated[
        int, Option(min=1, max=100, help="The fewest that a negotiation may be opened with. The model must know it.")
    ] = 1,
    skip_bad_rows: SkipOption = False,
    webhook: Annotated[
        str | None, Option(help="Where to announce deals, approvals and questions. HAGGLER_WEBHOOK_SECRET signs them.")
    ] = None,
    pay_within: Annotated[
        str | None,
        Option(help="How long an unpaid deal keeps its unit, as in 30m, or `never`. By default 24h with --webhook."),
    ] = None,
    origin: Annotated[
        list[str] | None, Option(help="A site that may show the widget, as in https://shop.example. Repeatable.")
    ] = None,
    retries: Annotated[
        int, Option(min=0, help="How often a `customer` may start again on one product within 30 days.")
    ] = 2,
) -> None:
    """Negotiate over HTTP, behind a guard. The operator's token is read from HAGGLER_TOKEN."""
    from haggler.agents.guard.gate import load_guard
    from haggler.serve.app import checked_origin, create_app, listen, operator_token, run
    from haggler.serve.records import Settings
    from haggler.serve.service import Service, check_setup
    from haggler.serve.speaking import Speaker
    from haggler.serve.store import Store
    from haggler.serve.webhooks import Announcer
    from haggler.serve.workers import Batcher

    token, origins = operator_token(), [checked_origin(text) for text in origin or ()]
    announcer = Announcer(webhook) if webhook is not None else None
    # An arm is named as it was given, so a run that gains a speaker keeps its negotiations.
    players = {name: split_voice(name)[0] for name in map(_with_kind, [player, *(arm or ())])}
    rules = load_rules(market or _own_market(next(iter(players.values()))))
    if not isinstance(rules, Market | MultiIssue):
        raise InputError(f"{rules.name}: game: only `market` and `multi-issue` can be served, not {rules.game!r}")
    for name in players:
        check_seat(name, rules)
    read_catalog = partial(load_catalog, catalog, with_skipping(column, skip_bad_rows))
    products, gate = read_catalog(), load_guard(guard)
    warnings = check_setup(rules, products, gate)
    if isinstance(rules, Market):
        if "probe" in players.values() and (rules.role == "buyer" or not gate.rules.reserve):
            warnings.append("probe's last offer gives its cost or budget away; see docs/reference/guard.md")
        for name in players.values():
            _check_buyers(name, min(min_counterparts, rules.buyers))
            if name in NEED_THE_SOLVER:
                solve(rules, products[0], reads_bids=name == "optimal")  # or else every move would fail
    elif arm:
        raise InputError(f"--arm: an A/B test needs a market of one price, and {rules.name} has several terms")
    # A shop with no webhook may never say that a deal is paid, and a buyer is not paid at all.
    sells_through_a_shop = announcer is not None and isinstance(rules, Market) and rules.role == "seller"
    seconds_to_pay = _seconds_to_pay(pay_within or ("24h" if sells_through_a_shop else "never"))
    settings = Settings(min_counterparts, retries, seconds_to_pay, announces=announcer is not None)
    roster = Roster(rules, products, api_config=api_config)
    makers = {name: roster.maker(decider) for name, decider in players.items()}
    voices = {name: model for name in players if (model := _voice_of(name, rules))}

    def batcher(name: str) -> Batcher:
        # An API client gives up for good after a long outage, which suits an evaluation but not a service.
        renew = (lambda: roster.maker(players[name])().player) if is_api(players[name]) else None
        return Batcher(makers[name]().player, move_timeout, renew)

    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        store = stack.enter_context(closing(Store.open(database.expanduser(), isinstance(rules, MultiIssue))))
        arms = {name: batcher(name) for name in players}
        loaded = {
            model: Speaker(partial(roster.voice, model), move_timeout, is_api(model)) for model in set(voices.values())
        }
        speakers = {name: loaded[model] for name, model in voices.items()}
        service = Service(store, rules, gate, arms, read_catalog, settings=settings, speakers=speakers)
        stack.enter_context(closing(service))
        try:
            for name, count in store.open_by_arm().items():
                if name not in players:
                    warnings.append(f"the fallback will finish {count:,} negotiations of {name}, which is no --arm")
            if isinstance(rules, Market):
                with store.transaction():
                    warnings += service.sell_from(products)
        except sqlite3.Error as error:
            raise InputError(f"{database}: {error}") from None
        for warning in warnings:
            print(printable(f"warning: {warning}"), file=sys.stderr)
        goods = f"Products: {len(products):,}" if isinstance(rules, Market) else f"Terms: {', '.join(rules.issues)}"
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(printable(f"{' or '.join(players)} is the {rules.role}. {goods}. Guard: {guard}. Database: {database}."))
        if loaded:
            print(printable(f"Voice: {', '.join(loaded)}."))
        print(f"Serving on {address} (see /operator and /docs). Ctrl-C stops.", flush=True)
        run(create_app(service, token, origins, announcer), listener, move_timeout)


def _voice_of(name: str, rules: Market | MultiIssue) -> str:
    """The one that the name gives, or else the speaker in the player's own folder."""
    if split_voice(name)[1]:
        check_fit(name, rules)
    return split_voice(with_own_speaker(name))[1] if isinstance(rules, Market) else ""


def _seconds_to_pay(text: str) -> float | None:
    try:
        return None if text.strip().lower() == "never" else float(seconds(text))
    except ValueError as error:
        raise InputError(f"--pay-within: {error}") from None


def _check_buyers(player: str, buyers: int) -> None:
    """A language model does no better than asking list price against a number of buyers that it never met."""
    met = buyer_counts(player)
    if met and buyers not in met:
        raise InputError(
            f"{player} trained with {' or '.join(map(str, sorted(met)))} buyers at once, and never with {buyers}; "
            f"train it on a mix, as in --market varied, or serve it with --min-counterparts {min(met)}"
        )


def _own_market(player: str) -> RulesSource:
    """The one that a trained player learned in."""
    if folder := network_folder(player):
        return read_network_manifest(folder).stage.trained_on[0].market
    manifest = read_manifest(folder) if (folder := model_folder(player)) else None
    return manifest.market if manifest else "market"


def _with_kind(player: str) -> str:
    """A bare folder is a local model, and a run's folder stands for its adapter."""
    decider, voice = split_voice(player)
    if voice:
        return f"{_with_kind(decider)}{VOICE}{voice}"
    folder = Path(player).expanduser()
    if not player or player in NAMES or not folder.is_dir():
        return player
    return f"hf:{folder / 'adapter' if (folder / 'adapter' / MANIFEST_NAME).exists() else folder}"
