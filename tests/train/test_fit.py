import random
from statistics import fmean

import pytest
from games import ROOT, haggler

from haggler import api
from haggler.configs.errors import InputError
from haggler.envs.market.moves import Move
from haggler.envs.market.offers.load import load_log, write_log
from haggler.envs.market.rules import load_market
from haggler.scripts.bench.fit import PLANTED, thread_of
from haggler.train.fit import fit


class Haggles:
    """Takes some bids at once, and asks a little more of the rest, so that deals lie far below budgets."""

    rng = random.Random()

    def act(self, views):
        prices = (view.bids[0] + int(self.rng.uniform(-0.1, 0.3) * view.product.list_price) for view in views)
        return [
            Move("accept", 0) if price <= view.bids[0] else Move("offer", 0, min(price, view.product.list_price))
            for price, view in zip(prices, views, strict=True)
        ]


def planted_log(path, buyers, market=PLANTED):
    Haggles.rng.seed(0)
    catalog = [{"sku": "a", "title": "Desk", "list_price": 100, "cost": 1}]
    write_log(
        path, [thread_of(record) for record in api.play(Haggles(), market=market, catalog=catalog, episodes=buyers)]
    )
    return path


def test_a_planted_population_is_recovered_though_no_budget_is_seen(tmp_path):
    run = haggler("fit", planted_log(tmp_path / "log.csv", 1200), "--out", tmp_path / "shop.yaml", "--no-cautious")
    assert run.returncode == 0 and "too small" not in run.stdout, run.stderr
    found, truth = load_market(tmp_path / "shop.yaml"), load_market(PLANTED)
    assert found.budgets.uniform == pytest.approx(truth.budgets.uniform, abs=0.06)
    for trait, slack in {"opening": 0.05, "pace": 0.15, "shade": 0.15, "leaving": 0.05}.items():
        assert getattr(found.population, trait) == pytest.approx(getattr(truth.population, trait), abs=slack), trait
    assert 200 < len(load_log(tmp_path / "shop.held-out.csv")[0].threads) < 280 and (tmp_path / "shop.png").exists()


def test_a_cautious_fit_credits_buyers_with_less(tmp_path):
    log = planted_log(tmp_path / "log.csv", 200)
    usual, cautious = (
        load_market(fit(log, tmp_path / f"{c}.yaml", cautious=c, folds=1).market_file) for c in (False, True)
    )
    shown = fmean(max(thread.bids) / 100 for thread in load_log(log)[0].threads)
    drawn = [fmean(r.buyers[0].budget for r in api.play("probe", market=m, episodes=500)) for m in (usual, cautious)]
    assert drawn[1] == pytest.approx(shown, abs=2) and drawn[0] > shown + 5
    assert load_market(fit(log, tmp_path / "m.yaml", folds=1).market_file).population == cautious.population


def test_buyers_who_all_open_alike_and_keep_to_steps_are_fitted_so(tmp_path):
    log = planted_log(tmp_path / "log.csv", 200, {"buyers": 1, "turns": 3})
    found = load_market(fit(log, tmp_path / "m.yaml", folds=1, cautious=False).market_file)
    assert (found.opening, found.population.opening, found.price_steps) == (0.25, None, 20)


def test_a_small_log_is_said_to_be_small(tmp_path):
    assert "too small to trust" in fit(planted_log(tmp_path / "log.csv", 40), tmp_path / "m.yaml", folds=1).notes[-1]
    with pytest.raises(InputError, match="too small to fit"):
        fit(planted_log(tmp_path / "log.csv", 5), tmp_path / "other.yaml")


def test_a_fit_replaces_no_file_unless_asked_and_then_leaves_none_that_is_stale(tmp_path):
    log, out = planted_log(tmp_path / "log.csv", 40), tmp_path / "m.yaml"
    for name in ("m.png", "m.held-out.csv", "m.yaml"):
        (tmp_path / name).write_text("mine")
        with pytest.raises(InputError, match=f"{name} exists already"):
            fit(log, out)
        assert (tmp_path / name).read_text() == "mine"
    assert load_market(fit(log, out, folds=1, overwrite=True).market_file).population.logged
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.csv", "m.yaml"]


def test_what_an_earlier_release_s_fit_wrote_still_opens():
    assert len(load_market(ROOT / "tests/formats/fit-1.yaml").population.logged) == 14
    threads = load_log(ROOT / "tests/formats/fit-1.held-out.csv")[0].threads
    assert [(t.sku, t.bids, t.cut_short) for t in threads] == [("007", [6000], True), ("007", [6100, 9100], False)]
