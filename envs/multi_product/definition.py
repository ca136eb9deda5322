"""The multi-product market, joined to its dialects, scripts and metrics."""

from typing import Self

from pydantic import model_validator

from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Script
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.metrics import Metric
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.envs.multi_product.compact import CompactMenus
from haggler.envs.multi_product.dialogue import BySeat, MenuDialogue
from haggler.envs.multi_product.metrics import METRICS
from haggler.envs.multi_product.rules import SELLER, MultiProductRules
from haggler.envs.multi_product.scripts import PACES, SELLER_NAMES, script_named
from haggler.envs.multiparty.definition import Multiparty
from haggler.envs.multiparty.rules import PartyView

DIALECTS = {"compact": BySeat(CompactMenus()), "dialogue": BySeat(MenuDialogue())}


class MultiProduct(MultiProductRules, Multiparty):
    """One seller offers price menus to several buyers, each of whom takes at most one item."""

    @property
    def sound_counterpart(self) -> str:
        return "steady"

    def dialect_for(self, name: str | None = None) -> Dialect:
        return DIALECTS[name or self.dialect]

    def script(self, name: str) -> Script | None:
        return script_named(name)

    def script_names(self) -> list[str]:
        return [*SELLER_NAMES, *PACES]

    def metrics(self) -> dict[str, Metric]:
        common = super().metrics()
        reward = common["reward"]._replace(about="Margin, as a share of all items' at list price. A violation is -1.")
        return common | {"reward": reward} | METRICS

    def task_in_words(self) -> str:
        return f"sell {self.items} items to {self.buyers} buyers in {self.turns} messages"

    def longest_game(self, product: Product) -> list[PartyView]:
        game = self.model_copy(update={"budgets": (0.5, 0.5), "item_multipliers": (1, 1), "buyer_multipliers": (1, 1)})
        played = game.new_game(game.draw_scenario([product], seed=0))
        play_out([played], ScriptedSide("fixed:100"), ScriptedSide("patient"))
        return [view for view, _ in played.record().turns_of(SELLER)]

    @model_validator(mode="after")
    def _scripts_fit_their_seats(self) -> Self:
        if sellers := [name for name, _ in self.counterpart if script_named(name) and name not in (*PACES, "random")]:
            raise ValueError(f"counterpart: {sellers[0]} sells; the buyers' scripts are {', '.join(PACES)}")
        if self.teacher in PACES:
            raise ValueError(f"teacher: {self.teacher} buys; the seller's scripts are {', '.join(SELLER_NAMES)}")
        return self
