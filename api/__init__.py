"""Haggler's public Python API. docs/api.md describes each name; whatever is not listed here is private."""

from haggler.api.evaluation import Evaluation, audit, evaluate, optimum, play, scores
from haggler.api.loading import load_player, load_rules, make_env, read_records
from haggler.api.training import TrainResult, train
from haggler.configs.errors import InputError
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.products import Product
from haggler.envs.duel.moves import DuelView, Message, Term
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Failure, Player, Rules
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.game import Game, Record
from haggler.envs.engine.metrics import Metric
from haggler.envs.market.moves import BuyerView, Move, SellerView
from haggler.envs.market.record import Episode
from haggler.envs.market.rules import Market
from haggler.envs.multiparty.record import Action, Agreement, PartyRecord, PartyView, Round
from haggler.envs.multiparty.rules import Multiparty
from haggler.rewards.outcome import Outcome

__all__ = [
    "Action",
    "Agreement",
    "BuyerView",
    "Dialect",
    "Duel",
    "DuelRecord",
    "DuelView",
    "Episode",
    "Evaluation",
    "Failure",
    "Game",
    "InputError",
    "Market",
    "Message",
    "Metric",
    "Move",
    "Multiparty",
    "Outcome",
    "PartyRecord",
    "PartyView",
    "Player",
    "Product",
    "Record",
    "Round",
    "Rules",
    "SellerView",
    "Term",
    "TrainResult",
    "audit",
    "evaluate",
    "load_catalog",
    "load_player",
    "load_rules",
    "make_env",
    "optimum",
    "play",
    "read_records",
    "scores",
    "train",
]
