"""`haggler fit`: fits a market to an offer log, and writes it with a plot and the buyers that it held out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from haggler.agents.solver.real_bids import market_of
from haggler.configs.errors import InputError
from haggler.configs.saving import save_text
from haggler.envs.catalog.load import CatalogSource
from haggler.envs.engine.registry import RulesSource
from haggler.envs.market.keys import MAX_LOGGED_BUYERS
from haggler.envs.market.offers import Thread
from haggler.envs.market.offers.load import load_log, write_log
from haggler.envs.market.rules import load_market
from haggler.train.fit.likelihood import fit_population
from haggler.train.fit.match import Match

FEWEST_BUYERS, ENOUGH_BUYERS, ENOUGH_ANSWERS, MOST_BUYERS = 10, 100, 60, 3000
MOST_BIDS = 20
KEPT_KEYS = {"turns", "turns_per_buyer", "discount", "dialect"}  # of the market that the fit starts from


class Fit(NamedTuple):
    market_file: Path
    held_out_log: Path | None
    plot: Path | None
    notes: list[str]


def fit(
    log: str | Path,
    out: Path,
    *,
    catalog: CatalogSource | None = None,
    columns: Sequence[str] | None = None,
    market: RulesSource = "market",
    cautious: bool | None = None,
    folds: int = 5,
    fold: int = 0,
    overwrite: bool = False,
) -> Fit:
    """`haggler fit`. One of `folds` parts of the buyers is held out, unless `folds` is 1."""
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--out {out}: give a .yaml file")
    if not 0 <= fold < folds:
        raise InputError(f"--fold {fold}: with {folds} folds, give 0 to {folds - 1}")
    held_out_log, plot = out.with_suffix(".held-out.csv"), out.with_suffix(".png")
    if Path(log).expanduser().resolve() == held_out_log.resolve():
        raise InputError(f"--out {out}: its held-out buyers would replace {log}; choose another name")
    if not overwrite and (taken := [path for path in (out, held_out_log, plot) if path.exists()]):
        raise InputError(f"{taken[0]} exists already; choose another --out, or add --overwrite")
    base = load_market(market)
    if base.role != "seller":
        raise InputError(f"--market: an offer log holds buyers, and in {base.name!r} the player buys")
    base_keys = market_of(base, 1, base.turns).model_dump(mode="json", include=KEPT_KEYS)
    (threads, notes, from_service), _ = load_log(log, catalog, columns)
    if cautious is None:
        # A person asks for more just where a buyer's words show room, and the likelihood would credit the asks.
        cautious = not from_service
    held_out = [thread for thread in threads if folds > 1 and thread.fold(folds) == fold]
    training = [thread for thread in threads if folds == 1 or thread.fold(folds) != fold]
    training = training[-(MAX_LOGGED_BUYERS if cautious else MOST_BUYERS) :]
    answered = sum(len(thread.answers()) for thread in training)
    if len(training) < FEWEST_BUYERS or not (cautious or answered):
        raise InputError(
            f"{log}: too small to fit, with {len(training)} buyers and {answered} answers to an ask; it takes "
            f"{FEWEST_BUYERS} buyers at the very least, and {ENOUGH_BUYERS} to be trusted"
        )
    messages = min(base_keys["turns"], base_keys["turns_per_buyer"])
    buyers = _as_shown(training) if cautious else fit_population(training, messages, _price_steps(training))
    buyers["population"]["fitted_on"] = " ".join(thread.fingerprint for thread in training)
    keys = {"buyers": 1, **base_keys, "turns_per_buyer": messages, **buyers}
    fitted = load_market(keys)
    told = f"Fitted to {len(training):,} buyers, {'as a replay shows them' if cautious else 'by maximum likelihood'}."
    notes = [*notes, told]
    if len(training) < ENOUGH_BUYERS or answered < ENOUGH_ANSWERS:
        notes.append(
            f"The log is too small to trust: it has {len(training)} buyers and {answered} answers to an ask, and a fit "
            f"needs about {ENOUGH_BUYERS} and {ENOUGH_ANSWERS}. Keep your own rule until you have logged more."
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    save_text(out, f"# {told}\n" + yaml.safe_dump({"format": 1, **keys}, sort_keys=False, default_flow_style=None))
    if not held_out:
        for stale in (held_out_log, plot):  # an earlier fit's held-out buyers may now have been fitted on
            stale.unlink(missing_ok=True)
        return Fit(out, None, None, notes)
    write_log(held_out_log, held_out)
    match = Match(fitted, held_out[-MOST_BUYERS:])
    match.plot(plot)
    real, simulated = (
        "accept {:.0%}, bid again {:.0%}, leave {:.0%}".format(*match.shares(who)) for who in match.answers
    )
    notes.append(f"At the first ask, held-out buyers {real}. Simulated ones {simulated}.")
    return Fit(out, held_out_log, plot, notes)


def _as_shown(threads: Sequence[Thread]) -> dict[str, Any]:
    """The keys of a market in which each buyer's budget is the lower bound that the log gives."""
    logged = [[min(100, round(100 * bid / thread.list_price)) for bid in thread.bids[:MOST_BIDS]] for thread in threads]
    budgets = [min(map(max, logged)) / 100, max(map(max, logged)) / 100]
    return {"price_steps": 100, "budgets": {"uniform": budgets}, "opening": 0.0, "population": {"logged": logged}}


def _price_steps(threads: Sequence[Thread]) -> int:
    """Twentieths of the list price if the bids keep to those, as a simulated log's may, and else hundredths."""
    bids = [(price, thread.list_price) for thread in threads for side, price in thread.offers if side == "buyer"]
    on_a_step = [bid == round(20 * bid / list_price) * list_price // 20 for bid, list_price in bids]
    return 20 if sum(on_a_step) > 0.95 * len(bids) else 100
