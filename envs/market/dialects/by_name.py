"""The dialects by name, and the chat that a dialect makes of a game so far."""

from haggler.envs.engine.dialect import Dialect
from haggler.envs.language.dialect import InLanguage
from haggler.envs.language.files import ENGLISH
from haggler.envs.market.dialects.compact import Compact
from haggler.envs.market.dialects.dialogue import Dialogue
from haggler.envs.market.dialects.reworded import RewordedCompact, RewordedDialogue
from haggler.envs.market.game import views_before
from haggler.envs.market.moves import SellerView
from haggler.envs.market.rules import Market

DIALECTS: dict[str, Dialect] = {"compact": Compact(), "dialogue": Dialogue()}
REWORDED: dict[str, Dialect] = {"compact": RewordedCompact(), "dialogue": RewordedDialogue()}


def dialect_in(market: Market, name: str | None = None) -> Dialect:
    """The market's dialect, or the one named, in the market's wording and language."""
    name = name or market.dialect
    dialect = (REWORDED if market.wording == "reworded" else DIALECTS)[name]
    return dialect if market.language == ENGLISH or name != "dialogue" else InLanguage(dialect)


def chat(view: SellerView, dialect: Dialect) -> list[dict[str, str]]:
    """The messages that a model reads before its next move: the same text that the environment gave turn by turn."""
    messages = [{"role": "system", "content": dialect.instructions(view.market)}]
    earlier_views = views_before(view.market, view.product, view.openings, view.exchanges)
    for earlier, (move, _) in zip(earlier_views, view.exchanges, strict=True):
        messages.append({"role": "user", "content": dialect.observation(earlier)})
        messages.append({"role": "assistant", "content": move.reply or dialect.write(move, earlier)})
    return [*messages, {"role": "user", "content": dialect.observation(view)}]
