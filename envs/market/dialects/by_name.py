"""The market's dialects by name."""

from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.translation import in_its_language
from haggler.envs.market.dialects.compact import Compact
from haggler.envs.market.dialects.dialogue import Dialogue
from haggler.envs.market.dialects.reworded import RewordedCompact, RewordedDialogue
from haggler.envs.market.rules import MarketRules

DIALECTS: dict[str, Dialect] = {"compact": Compact(), "dialogue": Dialogue()}
REWORDED: dict[str, Dialect] = {"compact": RewordedCompact(), "dialogue": RewordedDialogue()}


def dialect_in(market: MarketRules, name: str | None = None) -> Dialect:
    """The market's dialect, or the one named, in the market's wording and language."""
    name = name or market.dialect
    return in_its_language(market, name, (REWORDED if market.wording == "reworded" else DIALECTS)[name])
