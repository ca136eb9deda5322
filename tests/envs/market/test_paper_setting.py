"""The split, the two denominators, the buyer's game and the suite of the papers."""

import csv
import json

import pytest
from games import haggler

from haggler import api
from haggler.agents.manifest import Exposure, Stage
from haggler.configs.errors import InputError
from haggler.envs.catalog.load import load_catalog, write_csv
from haggler.envs.catalog.products import products_in
from haggler.envs.market.metrics import available, losses
from haggler.eval.held_out import is_held_out
from haggler.eval.suite import draw_rows

PAPER = ["split=paper"]


def trained_on(market, catalog):
    return [Stage.model_construct(trained_on=[Exposure.to(market, products_in(catalog, "train"))])]


def test_the_split_is_the_authors(amazon):
    if not (theirs := amazon.parent / "amazon_paper_split/split.csv").exists():
        pytest.skip("needs the authors' split beside the products")
    rows = list(csv.DictReader(theirs.open()))
    catalog = load_catalog(amazon, PAPER)
    for ours, name, count in (("train", "train", 802), ("held-out", "test", 128)):
        skus = {row["link"].split("/product/")[1].split("?")[0] for row in rows if row["split"] == name}
        assert {product.sku for product in products_in(catalog, ours)} == skus and len(skus) == count


def test_validation_keeps_off_the_papers_test_products_and_no_copy_drops_the_split(tmp_path):
    catalog = load_catalog("demo", PAPER)
    assert len(products_in(catalog, "held-out")) == 128
    assert not set(products_in(catalog, "validation")) & set(products_in(catalog, "held-out"))
    assert "(872 train, 0 validation, 128 held-out)" in haggler("catalog", "demo", "--column", *PAPER).stdout
    with pytest.raises(InputError, match="would lose split=paper"):
        write_csv(tmp_path / "copy.csv", catalog)
    with pytest.raises(InputError, match="only 100"):
        load_catalog(load_catalog()[:100], PAPER)


def test_products_are_held_out_only_under_the_split_that_was_trained_on():
    market, catalogs = api.load_rules(), [load_catalog("demo"), load_catalog("demo", PAPER)]
    for trained in catalogs:
        for tested in catalogs:
            (row,), _ = draw_rows(None, market, tested, "held-out", 40, 0)
            found = is_held_out("products", row.scenarios, row.products, "held-out", trained_on(market, trained))
            assert found == (trained is tested)


def test_the_denominator_changes_the_reward_and_nothing_of_the_game():
    keys = {"budgets": {"uniform": [0.3, 1.3]}, "price_steps": 100}
    of_list, of_richest = (
        api.play("probe", market=keys | {"denominator": name}, episodes=60) for name in ("list", "richest")
    )
    assert {bool(game.price) for game in of_richest} == {True, False}
    for plain, game in zip(of_list, of_richest, strict=True):
        cost, richest = game.product.cost, max(game.scenario.budgets)
        assert game.events == plain.events
        assert game.reward == pytest.approx((game.price - cost) / (richest - cost) if game.price else 0)
        assert game.reward + sum(losses(game)) == pytest.approx(available(game)) == (richest > cost)
    assert "denominator" not in json.loads(of_list[0].to_json())["market"]


def test_the_seller_is_told_its_denominator_and_nothing_grades_it_by_the_other():
    market = api.load_rules("paper-richest")
    assert "(price - cost) / (highest budget - cost)" in market.dialect_for().instructions(market)
    assert market.model_copy(update={"name": "paper", "denominator": "list"}) == api.load_rules("paper")
    (game,) = api.play("probe", market={"denominator": "richest"}, episodes=1)
    assert game.grades is None


def test_the_buyer_earns_its_share_of_the_gap_between_a_budget_of_four_fifths_and_the_cost():
    games = api.play("reference", market="paper-buyer", episodes=30)
    assert any(game.price for game in games)
    for game in games:
        budget, cost = game.product.list_price * 4 // 5, game.product.cost
        assert (game.events[0].seat, game.scenario.budgets) == (1, [budget])
        assert game.reward == pytest.approx((budget - game.price) / (budget - cost) if game.price else 0)


def test_every_row_of_the_papers_suite_fits_its_market_and_is_new_to_its_seller():
    market, catalog = api.load_rules("paper"), load_catalog("demo", PAPER)
    rows, left_out = draw_rows("paper", market, catalog, "held-out", 4, 0)
    assert (len(rows), left_out) == (7, [])
    for row in rows:
        assert is_held_out(row.axis, row.scenarios, row.products, "held-out", trained_on(market, catalog))
        assert row.market.buyer_models == market.buyer_models
        if row.axis == "conditions":  # and a seller that trained there is not told otherwise
            assert not is_held_out(row.axis, row.scenarios, row.products, "held-out", trained_on(row.market, catalog))
