from dataclasses import replace

import numpy as np
import pytest
from games import LAMP, game_after, offer, played
from hypothesis import given
from hypothesis import strategies as st

from haggler.agents.baselines import AcceptFirst, Probe, RandomMoves
from haggler.envs.market.buyers.scripted import SCRIPTS
from haggler.envs.market.metrics import Losses, available, losses
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market
from haggler.eval.stats.intervals import holm, rate, ratio
from haggler.eval.stats.summary import summarise


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize(("products", "games"), [(157, 500), (15, 200), (1000, 100)])
def test_intervals_cover_the_truth_95_times_in_100(products, games):
    """Products differ widely, so games on one product are far from independent."""
    rng, shares, rates, naive = np.random.default_rng(0), [], [], []
    for _ in range(1000):
        chances, optima = rng.beta(2.1, 0.9, products), rng.uniform(0.5, 1, products)
        drawn = rng.integers(products, size=games)
        deals, optima = rng.random(games) < chances[drawn], optima[drawn]
        shares.append(ratio(deals * optima, optima, drawn).interval)
        rates.append(rate(deals, np.ones(games), drawn).interval)
        naive.append(ratio(deals * optima, optima).interval)
    assert (0.91 if products < 20 else 0.93) < coverage(shares, 0.7) < 0.975
    assert 0.93 < coverage(rates, 0.7) < 0.98
    assert (coverage(naive, 0.7) < 0.9) == (games > products)


def test_no_event_still_has_an_upper_bound():
    assert rate([0] * 500, [1] * 500, range(500)).interval == pytest.approx((0, 0.00762), abs=1e-5)


def test_two_agreeing_games_prove_nothing():
    assert (ratio([0.1] * 2, [1] * 2).p, ratio([0.1] * 11, [1] * 11).p) == (0.5, 2**-10)


def test_holm_on_worked_values():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def paid(record, player, seed, reward):
    outcomes = (record.outcome._replace(surplus=reward, stake=1), *record.outcomes[1:])
    return replace(record, player=player, scenario=record.scenario._replace(seed=seed), outcomes=outcomes)


def test_among_many_equal_players_a_winner_is_rarely_named():
    rng, deal, named, uncorrected = np.random.default_rng(0), game_after(offer(0, 7000)).record(), 0, 0
    for _ in range(40):
        games = [paid(deal, player, seed, rng.random()) for player in "abcdefgh" for seed in range(20)]
        pairs = summarise(games)["differences"]
        named += any(pair["verdict"] != "too close to call" for pair in pairs)
        uncorrected += any(pair["p"] < 0.05 for pair in pairs)
    assert named <= 5 < 12 <= uncorrected


def test_pairing_finds_a_small_steady_gain():
    rng, deal, games = np.random.default_rng(0), game_after(offer(0, 7000)).record(), []
    for seed, luck in enumerate(rng.random(50)):
        games += [
            paid(deal, p, seed, 0.9 * luck + 0.05 + rng.normal(gain, 0.01)) for p, gain in (("a", 0), ("b", 0.02))
        ]
    summary = summarise(games)
    assert summary["results"][0]["reward_interval"][1] > summary["results"][1]["reward_interval"][0]
    assert summary["differences"][0]["verdict"] == "worse"


def test_the_diagnosis_of_worked_games():
    # The budgets are 100, 60 and 40, and the cost is 40.
    late = game_after(offer(1, 9000), offer(1, 9000), offer(1, 5500), discount=0.9).record()
    assert losses(late) == pytest.approx(Losses(wrong_buyer=40 / 60, low_price=5 / 60, delay=0.25 * 0.19))
    assert losses(game_after(Move("quit")).record()) == Losses(no_deal=1)
    assert losses(game_after(offer(0, 1)).record()) == Losses(violation=2)

    cheap = replace(LAMP, sku="cheap", list_price=1000, cost=400)
    games = [late, game_after(offer(0, 700), product=cheap, discount=0.9).record()]
    (result,) = summarise(games)["results"]
    keys = "extraction_of_list", "richest_buyer_rate", "opening_anchor", "buyers_probed"
    assert [result[key] for key in keys] == pytest.approx([0.375, 0.5, 0.8, 1])
    assert [(part["list_prices"][0], part["reward"]) for part in result["by_price_quintile"]] == [
        (1000, 0.5),
        (10000, pytest.approx(0.25 * 0.81)),
    ]
    alone = game_after(offer(0, 9000), offer(0, 9000), offer(0, 5500), draws=late.buyers[1:]).record()
    assert summarise([alone])["results"][0]["extraction_of_richest"] == 0.75


@given(st.sampled_from(list(SCRIPTS)), st.sampled_from([1, 0.9]), st.integers(0, 99))
def test_the_losses_add_up(strategy, discount, seed):
    for seller in (RandomMoves(seed), Probe(), AcceptFirst()):
        for game in played(seller, 3, Market(counterpart=strategy, discount=discount)):
            episode = game.record()
            assert episode.reward + sum(losses(episode)) == pytest.approx(available(episode))
            assert min(losses(episode)) >= 0
