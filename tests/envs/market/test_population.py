import pytest
from games import played

from haggler.agents.baselines import Fixed, Probe, RandomMoves
from haggler.configs.errors import InputError
from haggler.envs.engine.registry import load_rules

TRAITS = ("opening", "pace", "shade", "leaving", "hesitating", "bluffing", "reciprocity")


def records(player, **traits):
    return [game.record() for game in played(player, 200, load_rules({"population": {"pace": 0.3, **traits}}))]


def deals(player, **traits):
    return sum(record.ending == "deal" for record in records(player, **traits))


def test_no_buyer_of_any_traits_breaks_its_budget_or_takes_back_a_bid():
    for record in records(RandomMoves(), **dict.fromkeys(TRAITS, (0, 1))):
        assert record.ending != "void"
        for buyer, budget in enumerate(record.scenario.budgets):
            answers = [record.openings[buyer], *(a for move, a in record.exchanges if a and move.buyer == buyer)]
            bids = [answer.price for answer in answers if answer.kind == "offer"]
            assert bids == sorted(bids) and bids[-1] <= budget


def test_each_trait_does_what_its_name_says():
    assert deals(Fixed(70), hesitating=0.7) < deals(Fixed(70)) * 0.7
    assert deals(Fixed(70), reciprocity=1) < deals(Fixed(70)) * 0.3
    assert {record.exchanges[0].answer.kind for record in records(Fixed(100), leaving=1)} == {"quit"}
    assert all(r.openings[0].price == r.scenario.budgets[0] // 1000 * 500 for r in records(Probe(), opening=0.5))

    def bid_of_the_richest(**traits):
        return max(r.exchanges[0].answer.price for r in records(Probe(), **traits) if r.buyers[0].budget == 23)

    assert bid_of_the_richest(bluffing=1) == 2500 < bid_of_the_richest()


@pytest.mark.parametrize("traits", [{"pace": [0.9, 0.1]}, {"leaving": 2}, {"bluff": 0.5}, {"shade": [0.1]}])
def test_a_bad_trait_is_named(traits):
    with pytest.raises(InputError, match=next(iter(traits))):
        load_rules({"population": traits})
