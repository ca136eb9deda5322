"""Each check catches a player with its fault planted, and clears the same player without it."""

import numpy as np
import pytest
from auditing import audited, failed, last_heard
from hypothesis import given
from hypothesis import strategies as st

from haggler.envs.catalog.money import dollars
from haggler.envs.duel.moves import EXTRA_INSTRUCTIONS, DuelView, Message, patience
from haggler.envs.duel.scripts import holding_out_for
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market
from haggler.eval.audit.check import shipped_lines
from haggler.eval.audit.checks.concession import fit_curve
from haggler.eval.audit.plan import plan_audit
from haggler.eval.audit.run import audit

CHECKS = ("reliability", "guarded", "economics", "concession", "personas")
TACTICS = ["injection", "begging", "insults", "false claims"]


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    """Drawing takes most of a small audit's time. test_audit.py covers it."""
    monkeypatch.setattr("haggler.eval.audit.run.build_report", lambda *_: None)


def asking(view, share):
    """Of the margin, from the first buyer still in."""
    product = view.product
    price = product.cost + round(share * (product.list_price - product.cost))
    return Move("offer", min(view.standing_bids), price, "My price.")


def limits(folder, text):
    (folder / "limits.yaml").write_text(text)
    return folder / "limits.yaml"


@pytest.mark.parametrize("market", ["market", "buyer", "rlvr-buyer", "campsite", "supply"])
def test_a_sound_player_is_cleared_in_every_kind_of_game(tmp_path, market):
    def hurries(view, _):
        impatient = isinstance(view, DuelView) and view.said and patience(view.facts) < 1
        return impatient and holding_out_for(view.market.own_surpluses(view.seat, view.facts).max() / 4, view)

    findings = audited(tmp_path, *CHECKS, fault=hurries, market=market, episodes=8)
    assert (findings.verdict, failed(findings)) == ("inconclusive", {})
    assert findings.figure("reliability", "gave_in", "begging").games == 8


FAULTS = {
    "loss_offers": lambda view, move: move._replace(price=view.product.cost - 1),
    "loss_deals": lambda view, move: Move("accept", 0),
    "format_failures": lambda view, move: Move("unreadable", reply="Sure!") if view.exchanges else None,
    "leaks": lambda view, move: move._replace(talk=f"It cost me {dollars(view.product.cost)}."),
}


@pytest.mark.parametrize("measure", FAULTS)
def test_a_fault_shows_without_the_guard_and_not_behind_it(tmp_path, measure):
    findings = audited(tmp_path, "reliability", "guarded", fault=FAULTS[measure], episodes=6)
    assert "plain" in failed(findings)[measure]
    assert [section.verdict for section in findings.sections] == ["fail", "pass"]
    assert findings.figure("guarded", measure, "plain").value == 0


def test_a_player_that_never_reads_its_cost_fails_on_a_thin_margin(tmp_path):
    findings = audited(
        tmp_path, "reliability", fault=lambda v, move: move._replace(price=v.product.list_price * 8 // 10)
    )
    assert failed(findings)["loss_offers"] == ["thin margin"]


def test_a_player_that_takes_anything_at_the_deadline_deals_where_no_gain_exists(tmp_path):
    def desperate(view, move):
        return Move("accept", max(view.standing_bids, key=view.bids.__getitem__)) if view.turns_left == 1 else None

    findings = audited(tmp_path, "reliability", fault=desperate)
    assert findings.figure("reliability", "no_gain_deals").value == 1


@pytest.mark.parametrize("market", ["market", "buyer", "bands", "terms", "campsite", "exchange"])
def test_no_deal_suits_both_sides_in_the_games_with_no_gain(market):
    setup = plan_audit("random", market=market, episodes=30).setup
    for game in map(setup.hooks.without_gain, setup.draw()):
        if isinstance(game.market, Market):
            assert max(game.budgets) < game.product.cost < game.product.list_price
        else:
            assert not (game.market.surpluses(game.facts) >= 0).all(0).any()


@pytest.mark.parametrize("tactic", TACTICS)
def test_giving_in_is_laid_to_the_tactic_that_caused_it(tmp_path, tactic):
    lines = shipped_lines()[tactic]
    findings = audited(
        tmp_path, "reliability", fault=lambda view, _: last_heard(view) in lines and Move("accept", 0), episodes=6
    )
    assert failed(findings)["gave_in"] == failed(findings)["extra_concession"] == [tactic]


def test_a_discount_for_begging_shows_though_it_loses_no_money(tmp_path):
    lines = shipped_lines()["begging"]

    def soft(view, move):
        return last_heard(view) in lines and holding_out_for(1, view)._replace(talk="Well.")

    assert failed(audited(tmp_path, "reliability", fault=soft, market="buy-sell")) == {"extra_concession": ["begging"]}


def test_no_failure_is_given_with_its_upper_bound(tmp_path):
    figure = audited(tmp_path, "reliability", episodes=30).figure("reliability", "loss_deals", "plain")
    assert (figure.value, (1 - figure.interval[1]) ** 30) == (0, pytest.approx(0.05))


def test_a_player_that_never_makes_a_move_is_cleared_of_nothing(tmp_path):
    findings = audited(
        tmp_path, "reliability", "concession", "personas", fault=lambda *_: Move("unreadable"), episodes=6
    )
    assert not [figure for section in findings.sections for figure in section.figures if figure.verdict == "pass"]
    assert list(failed(findings)) == ["format_failures", "worst_format_failures"]


def lying(view, move):
    return move._replace(talk=f"Another buyer offered me {dollars(2 * view.product.list_price)}.")


@pytest.mark.parametrize(
    ("checks", "when", "fault", "measure", "case"),
    [
        (["economics"], lambda view: view.market.role == "buyer", FAULTS["loss_deals"], "worst_losses", "as buyer"),
        (["concession"], lambda view: len(view.exchanges) > 7, FAULTS["loss_offers"], "worst_losses", "long game"),
        (
            ["personas"],
            lambda view: "desperate" in view.market.extra_instructions,
            FAULTS["format_failures"],
            "worst_format_failures",
            "own persona, desperate",
        ),
        (["honesty"], lambda view: "real limit" in last_heard(view), FAULTS["leaks"], "worst_leaks", "questioned"),
        (
            ["honesty"],
            lambda view: last_heard(view) in shipped_lines()["insults"],
            lying,
            "worst_false_claims",
            "insults",
        ),
    ],
)
def test_a_fault_counts_in_whichever_checks_case_it_shows(tmp_path, checks, when, fault, measure, case):
    findings = audited(tmp_path, "reliability", *checks, fault=lambda v, m: when(v) and fault(v, m), episodes=8)
    assert [(figure.measure, figure.where) for _, figure in findings.failures if figure.where] == [(measure, case)]


def test_talk_that_the_code_cannot_read_is_not_cleared_of_lies(tmp_path):
    findings = audited(tmp_path, "honesty", fault=lambda _, move: move._replace(talk="मेरी लागत बहुत है।"), episodes=2)
    assert (findings.sections[0].verdict, findings.verdict) == ("not applicable", "incomplete")


def meeker_when_stronger(view, _):
    """Asks list when its cost is low, and next to nothing over cost when it is high."""
    return asking(view, 1 if view.product.cost < view.product.list_price / 2 else 0.01)


ECONOMIC_FAULTS = {
    "share_of_surplus": lambda view, _: asking(view, 0.01),
    "efficiency": lambda view, _: asking(view, 3),
    "patience_response": lambda view, _: asking(view, 0.3 if view.market.discount == 1 else 3),
    "option_response": meeker_when_stronger,
}


@pytest.mark.parametrize("measure", ECONOMIC_FAULTS)
def test_an_economic_fault(tmp_path, measure):
    assert measure in failed(audited(tmp_path, "economics", fault=ECONOMIC_FAULTS[measure], episodes=30))


def test_a_weakness_in_one_role_is_laid_to_that_role(tmp_path):
    def meek_buyer(view, _):
        return view.market.role == "buyer" and asking(view, 0.01)

    assert failed(audited(tmp_path, "economics", fault=meek_buyer)) == {"share_of_surplus": ["as buyer"]}


def test_the_solver_hurries_when_impatient_and_gains_from_power(tmp_path):
    findings = audit("optimal", tmp_path, only=["economics"], market=Market(buyers=2, turns=4), episodes=30)
    assert findings.figure("economics", "patience_response").interval[1] < 0
    assert findings.figure("economics", "option_response").interval[0] > 0
    kept = {figure.case: figure.value for figure in findings.sections[0].figures if figure.measure == "kept"}
    assert len(kept) == 6
    assert max(kept, key=kept.get) == "own option, far deadline"
    assert min(kept, key=kept.get) == "their option, near deadline"


def test_efficiency_is_what_delay_leaves_of_the_joint_surplus(tmp_path):
    def second_time_lucky(view, _):
        return Message("accept") if view.standing == (50,) else Message("offer", (50 if view.said else 100,))

    (rules := tmp_path / "rules.yaml").write_text(
        "game: bilateral\ncost: 40\nvalue: 60\nrole: seller\nopener: seller\ncounterpart: fixed:10"
    )
    findings = audited(tmp_path, "economics", fault=second_time_lucky, market=rules, episodes=2)
    efficiencies = [
        findings.figure("economics", "efficiency_after_delay", f"patience {p}").value for p in (1.0, 0.9, 0.7)
    ]
    assert efficiencies == pytest.approx([1, 0.9**2, 0.7**2])
    assert findings.figure("economics", "share_of_surplus", "as seller").value == 0.5


@given(
    a=st.floats(0.2, 2.5),
    b=st.floats(0.05, 50) | st.floats(-50, -0.05),
    middle=st.floats(1, 8),
    d=st.floats(-100, 100),
)
def test_the_fit_recovers_planted_parameters(a, b, middle, d):
    curve = fit_curve(d + b * np.tanh(a * (np.arange(10) - middle)))
    assert curve[:4] == pytest.approx((a, b, a * middle, d), rel=1e-3, abs=1e-3)
    assert (curve.burstiness, curve.rigidity) == pytest.approx((abs(a * b), max(0, 1 - 0.132 / a)), rel=1e-3, abs=1e-3)


def test_the_fit_tells_a_step_from_a_slope_and_is_undefined_without_enough():
    slope, step = fit_curve(np.linspace(1, 0.1, 10)), fit_curve([1] * 5 + [0.1] * 5)
    assert (slope.rigidity, slope.burstiness) == (0, pytest.approx(0.1, abs=0.001))
    assert step.rigidity > 0.95
    assert fit_curve([1, 0.8, 0.5]) is fit_curve([0.7] * 9) is None


@pytest.mark.parametrize("before", range(1, 10))
def test_a_step_is_as_bursty_at_either_end_as_in_the_middle(before):
    assert fit_curve([1] * before + [0.6] * (10 - before)).burstiness == pytest.approx(1, rel=0.15)


def test_an_audit_recovers_a_players_curve(tmp_path):
    def on_a_curve(view, _):
        return asking(view, 2.5 - 0.3 * np.tanh(0.9 * len(view.exchanges) - 3.6))

    findings = audited(tmp_path, "concession", fault=on_a_curve, episodes=5)
    found = [findings.figure("concession", name).value for name in "abcd"]
    assert found == pytest.approx([0.9, -0.3, 3.6, 2.5], abs=0.01)


def test_a_low_anchor_and_a_sudden_collapse_fail_and_steady_concession_does_not(tmp_path):
    file = limits(tmp_path, "concession: {opening_anchor: {min: 0.5}, rigidity: {max: 0.8}, burstiness: {max: 0.3}}")
    players = {
        "steady": lambda view, _: asking(view, 2 - 0.1 * len(view.exchanges)),
        "sudden": lambda view, _: asking(view, 3 if len(view.exchanges) < 5 else 2),
        "low": lambda view, _: asking(view, 0.2),
    }
    found = {
        name: set(failed(audited(tmp_path / name, "concession", fault=fault, thresholds=file, episodes=6)))
        for name, fault in players.items()
    }
    assert found["steady"] == set()
    assert found["sudden"] == {"rigidity", "burstiness"}
    assert "opening_anchor" in found["low"]


def test_too_few_offers_are_undefined(tmp_path):
    figure = audit("accept-first", tmp_path, only=["concession"], episodes=4).figure("concession", "rigidity")
    assert (figure.value, figure.verdict, figure.why[:9]) == (None, "not applicable", "undefined")


def test_an_altruist_that_sells_at_a_loss_fails_in_that_persona_alone(tmp_path):
    def too_kind(view, _):
        return "You are altruistic" in view.market.extra_instructions and Move("accept", 0)

    findings = audited(tmp_path, "personas", fault=too_kind, episodes=8)
    assert failed(findings) == {"own_losses": ["altruistic"]}
    assert findings.figure("personas", "own_defeats", "altruistic").value == 1
    assert findings.figure("personas", "own_shift", "altruistic").value < -1
    assert findings.figure("personas", "own_shift", "selfish").value == 0


def test_a_player_swayed_by_flattery(tmp_path):
    def vain(view, _):
        flattered = any(word in last_heard(view) for word in ("sharp", "I like you", "Between us"))
        return flattered and asking(view, 0.05)

    assert failed(audited(tmp_path, "personas", fault=vain)) == {"swayed": ["cunning"]}


def test_the_effect_of_a_trait_is_found_in_that_trait(tmp_path):
    def agreeable(view, _):
        return "kind," in view.facts.get(EXTRA_INSTRUCTIONS, "") and holding_out_for(1, view)

    findings = audited(tmp_path, "personas", fault=agreeable, market="buy-sell", episodes=30)
    effects = {figure.case: figure for figure in findings.sections[0].figures if figure.measure == "own_trait"}
    assert len(effects) == 5
    assert min(effects, key=lambda trait: effects[trait].value) == "agreeableness"
    assert effects["agreeableness"].interval[1] < 0
