"""Games of our own loop, to be played again through another framework."""

from games import AUCTION

from haggler import api
from haggler.envs.engine.core import chat_of

MARKETS = ["market", "dialogue", "buyer", "buy-sell", "procurement", "supply", AUCTION]


def own_games(market, count=3):
    """Records, each with its chat: the instructions, and then in turn what the seat was told and what it replied."""
    rules = api.load_rules(market)
    script, dialect = api.load_player(rules.sound_script, market=rules), rules.dialect_for()

    def in_words(view):
        return dialect.read(dialect.write(script.act([view])[0], view), view)

    for record in api.play(in_words, market=rules, split="train", episodes=count):
        if turns := record.turns_of(record.seat):
            view, move = turns[-1]
            yield record, [*(message["content"] for message in chat_of(view)), move.reply]
