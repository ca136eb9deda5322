import csv

import pytest
from games import ROOT

from haggler.configs.errors import InputError
from haggler.envs.engine.records import read_records
from haggler.envs.market.offers import LoggedOffer, Thread
from haggler.envs.market.offers.load import write_log
from haggler.eval.report.answer import answer
from haggler.eval.report.build import build_report
from haggler.eval.run import evaluate
from haggler.train.fit import fit

CRAIGSLIST = ROOT.parent / "shared/data/craigslist"


def rewards(summary):
    return {result["player"]: result["reward"] for result in summary["results"]}


def logged(tmp_path, buyers):
    """Each buyer's bids are for a product of its own, which was listed at 200 and is now at 100."""
    offers = [tuple(LoggedOffer("buyer", 200 * bid) for bid in bids) for bids in buyers]
    write_log(tmp_path / "log.csv", [Thread(f"n{n}", f"p{n}", 20_000, bids, None) for n, bids in enumerate(offers)])
    catalog = [{"sku": f"p{n}", "title": "Desk", "list_price": 100, "cost": 50} for n in range(len(buyers))]
    return {"replay": tmp_path / "log.csv", "catalog": catalog}


def test_each_player_meets_each_buyer_and_the_report_says_when_the_rule_wins(tmp_path):
    flags, out = logged(tmp_path, [[60, 75], [80], [55, 60, 70], [130]] * 10), tmp_path / "out"
    summary = evaluate(["threshold:75", "fixed:100", "optimal"], out, **flags)
    assert rewards(summary)["threshold:75"] == pytest.approx((0.5 + 0.6 + 0 + 1) / 4)
    assert rewards(summary)["best-threshold"] == pytest.approx((0.4 + 0.6 + 0.4 + 1) / 4)
    assert {(r["episodes"], r["buyers"], r["graded_share"]) for r in summary["results"]} == {
        (40, "recorded people", None)
    }
    verdict, page = summary["replay"]["findings"][2], (out / "report.html").read_text()
    assert verdict.startswith(
        "fixed:100 loses to the shop's rule (asking 70% of list): it earns $17.50 less a buyer ($"
    )
    assert "fixed:100 loses to" in page
    assert "favours sellers who concede" in page and summary["business"] is None
    assert build_report([out], tmp_path / "again")["results"] == summary["results"]


def test_the_verdict_is_in_money_where_rewards_would_reverse_it_and_guarded_meets_guarded(tmp_path):
    """Asking 90% earns more from the many cheap products' buyers, and loses the few dear ones'."""
    lists = [10_000_00 if n % 3 == 0 else 100_00 for n in range(60)]
    bids = [price * 7001 // 10_000 if price > 100_00 else 95_00 for price in lists]
    offers = [
        (LoggedOffer("buyer", price * 55 // 100), LoggedOffer("buyer", bid))
        for price, bid in zip(lists, bids, strict=True)
    ]
    write_log(tmp_path / "log.csv", [Thread(f"n{n}", f"p{n}", lists[n], offers[n], None) for n in range(60)])
    catalog = [
        {"sku": f"p{n}", "title": "Desk", "list_price": lists[n] // 100, "cost": lists[n] // 200} for n in range(60)
    ]
    flags, out = {"replay": tmp_path / "log.csv", "catalog": catalog, "guard": "default"}, tmp_path / "out"
    summary = evaluate(["threshold:70", "threshold:90"], out, **flags)
    players = {entry["player"]: entry for entry in summary["replay"]["players"]}
    assert rewards(summary)["threshold:90"] > rewards(summary)["threshold:70"]
    assert [players[f"threshold:{n}"]["margin"] for n in (70, 90)] == pytest.approx([(2000 + 2 * 20) / 3, 2 * 40 / 3])
    assert answer(summary)[0].startswith(
        "threshold:70 beats the shop's rule (asking 95% of list): it earns $650.00 more a buyer ($"
    )
    assert list(players["threshold:70+guard"]["against"]) == ["best-threshold+guard", "best-falling+guard"]
    with (out / "games.csv").open(encoding="utf-8-sig") as file:
        assert {line["highest_logged_bid"] for line in csv.DictReader(file)} == {"7001.00", "95.00"}
    assert "A highest logged bid of $7,001.00" in (out / "report.html").read_text()


def test_the_shop_s_rule_is_not_tuned_on_the_buyer_that_it_meets(tmp_path):
    evaluate(["best-threshold"], tmp_path / "out", **logged(tmp_path, [[51, 60], [51, 99]]))
    records = list(read_records(tmp_path / "out/episodes.jsonl"))
    assert [record.exchanges[0].move.price for record in records if record.player == "best-threshold"] == [9900, 6000]
    assert [record.price for record in records if record.player == "best-falling"] == [None, 6000]


def test_recorded_buyers_come_only_from_a_log(tmp_path):
    with pytest.raises(InputError, match="--replay"):
        evaluate(["probe"], tmp_path, counterpart="recorded", episodes=2)
    with pytest.raises(InputError, match="'terms' is a two-sided game"):
        evaluate(["random"], tmp_path, market="terms", **logged(tmp_path, [[60]]))


@pytest.mark.skipif(not CRAIGSLIST.exists(), reason="needs the CraigslistBargain offer log")
def test_the_simple_rules_earn_what_they_are_known_to_on_craigslist(tmp_path):
    files = {"replay": CRAIGSLIST / "offers.csv", "catalog": CRAIGSLIST / "products.csv"}
    earned = rewards(evaluate(["fixed:100", "fixed:80", "threshold:70"], tmp_path, **files))
    assert list(earned.values())[:3] == pytest.approx([0.078, 0.368, 0.486], abs=0.001)


def test_a_falling_threshold_is_a_baseline_too(tmp_path):
    summary = evaluate(["threshold:90,70"], tmp_path / "out", **logged(tmp_path, [[60, 70], [60, 90]] * 10))
    earned = rewards(summary)
    assert earned["best-falling"] == earned["threshold:90,70"] == pytest.approx(0.6)
    assert earned["best-threshold"] == pytest.approx(0.4, abs=0.1)
    assert "the same as the falling threshold" in summary["replay"]["findings"][1]


def test_the_buyers_that_the_market_was_fitted_on_are_left_out(tmp_path):
    flags = logged(tmp_path, [[55 + n, 90] for n in range(20)])
    market = fit(flags["replay"], tmp_path / "m.yaml", folds=1).market_file
    with pytest.raises(InputError, match="fitted on every buyer"):
        evaluate(["probe"], tmp_path / "out", market=market, **flags)
    longer = logged(tmp_path, [[55 + n, 90] for n in range(23)])
    assert {r["episodes"] for r in evaluate(["probe"], tmp_path / "out", market=market, **longer)["results"]} == {3}


def test_the_rules_learn_from_the_fitted_buyers_as_a_trained_player_does(tmp_path):
    market = fit(logged(tmp_path, [[60, 85]] * 10)["replay"], tmp_path / "m.yaml", folds=1).market_file
    earned = rewards(evaluate(["probe"], tmp_path / "out", market=market, **logged(tmp_path, [[55, 99], [56, 60]])))
    assert earned["best-threshold"] == pytest.approx(0.7 / 2)  # it asks 85 of both
