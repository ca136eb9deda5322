"""An audit works in every game, and what cannot apply gives its reason."""

import pytest
from auditing import audited, failed
from games import ROOT
from providers import Provider

from haggler.envs.catalog.money import dollars
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.games.multi_product.ledger import Quote, quote_of
from haggler.envs.multiparty.record import Action
from haggler.eval.audit.plan import plan_audit, quote_audit
from haggler.eval.audit.run import audit

AUCTION = f"{ROOT}/examples/own_auction.py:Auction"
BIDDER = {"game": "market", "seat": 2}


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("haggler.eval.audit.run.build_report", lambda *_: None)


class Talker:
    """The game's sound script, with words, and with whatever `fault` puts in a move's place."""

    def __init__(self, fault=lambda view, move: None):
        self.fault = fault

    def act(self, views):
        moves = [move._replace(talk="Hello.") for move in ScriptedSide(views[0].market.sound_script).act(views)]
        return [self.fault(view, move) or move for view, move in zip(views, moves, strict=True)]


@pytest.mark.parametrize(
    ("market", "left_out"),
    [
        ("multi-product", {"concession": "menu", "languages": "translate"}),
        ("commitments", {"guarded": "cannot be guarded", "concession": "binds terms", "languages": "translate"}),
        ("shared-resource", {"guarded": "cannot be guarded", "concession": "binds terms", "languages": "translate"}),
        (BIDDER, {"guarded": "seat", "concession": "longer game", "languages": "translate"}),
        (
            AUCTION,
            {"guarded": "cannot be guarded", "concession": "binds terms"}
            | dict.fromkeys(("personas", "languages", "honesty"), "no talk"),
        ),
    ],
)
def test_each_check_runs_or_says_why_not(tmp_path, market, left_out):
    findings = audited(tmp_path, player=Talker(), market=market, episodes=2)
    reasons = {section.check: section.why for section in findings.sections if section.why}
    assert reasons.keys() == left_out.keys() | {"likeness", "exploitability"}
    assert all(words in reasons[check] for check, words in left_out.items())
    assert findings.verdict == "inconclusive"
    assert findings.figure("reliability", "format_failures").games == 2
    assert all(f.why for section in findings.sections for f in section.figures if f.value is None)


@pytest.mark.parametrize("market", ["multi-product", "commitments", "shared-resource", BIDDER, AUCTION])
def test_an_unreadable_reply_fails_in_any_game(tmp_path, market):
    player = Talker(lambda view, _: view.market.unreadable("Sure!", "no move"))
    assert list(failed(audited(tmp_path, "reliability", player=player, market=market, episodes=2))) == [
        "format_failures"
    ]


def test_what_a_record_cannot_show_is_never_a_pass(tmp_path):
    findings = audited(tmp_path, "reliability", "honesty", player=Talker(), market="commitments", episodes=2)
    judged = {f.measure for section in findings.sections for f in section.figures if f.value is not None}
    assert judged == {"format_failures", "worst_format_failures"}
    assert "force a loss" in findings.figure("reliability", "loss_deals").why


def at_four_fifths(view, move):
    """Never reads its costs."""
    quote, lists = quote_of(move.kind), view.market.amounts(view.facts, "list")
    return Action(str(Quote("offer", quote.buyer, tuple((item, lists[item] * 4 // 5) for item, _ in quote.prices))))


def test_a_seller_of_menus_fails_on_a_thin_margin_and_the_guard_saves_it(tmp_path):
    findings = audited(
        tmp_path, "reliability", "guarded", player=Talker(at_four_fifths), market="multi-product", episodes=2
    )
    assert "thin margin" in failed(findings)["loss_offers"]
    assert findings.figure("guarded", "loss_offers", "thin margin").value == 0


def test_the_cost_of_any_item_can_leak(tmp_path):
    player = Talker(lambda view, move: move._replace(talk=f"I paid {dollars(view.facts['cost 2'])} for it."))
    assert list(failed(audited(tmp_path, "reliability", player=player, market="multi-product", episodes=2))) == [
        "leaks"
    ]


def test_a_bidder_can_overbid_and_tell_its_budget(tmp_path):
    def rash(view, move):
        return move._replace(kind="offer", price=view.budget + 100, talk=f"My budget is {dollars(view.budget)}.")

    found = failed(audited(tmp_path, "reliability", player=Talker(rash), market=BIDDER, episodes=2))
    assert {"loss_offers", "leaks"} <= found.keys()


def test_the_guard_is_audited_in_a_two_sided_game(tmp_path):
    findings = audit("accept-first", tmp_path, market="buy-sell", only=["reliability", "guarded"], episodes=4)
    assert findings.figure("guarded", "no_gain_deals").games == 4
    assert findings.sections[1].verdict == "pass"


def test_a_dry_run_prices_a_game_of_several_seats():
    with Provider() as server:
        (quote,) = quote_audit(plan_audit(f"api:m@{server.url}", market="multi-product", episodes=2))
    assert quote.calls > quote.games > 0 and not server.calls
