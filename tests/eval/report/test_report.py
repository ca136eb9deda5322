import csv
import re
import shutil
from dataclasses import replace

import pytest
from browser import HOSTILE
from games import FEW, game_after, haggler, offer

from haggler.agents.solver.grading import graded
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.records import read_records
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market
from haggler.eval.report import viewer
from haggler.eval.report.build import build_report
from haggler.eval.run import evaluate


def report_of(folder, episodes):
    (folder / "episodes.jsonl").write_text("".join(f"{episode.to_json()}\n" for episode in episodes))
    return build_report([folder], folder)


def test_the_viewer_sorts_by_regret_and_marks_blunders_and_a_models_words_stay_text(page, tmp_path):
    product = Product("lamp", HOSTILE, 10000, 3000)
    games = {
        "careful": game_after(offer(0, 10000), offer(0, 10000), offer(0, 10000)),
        HOSTILE: game_after(offer(1, 3500)._replace(talk=HOSTILE, reply=HOSTILE), product=product),
        "garbled": game_after(Move("unreadable", reply=HOSTILE, problem="no tags")),
        "unlucky": game_after(None),
    }
    report_of(tmp_path, [graded(game.record(name)) for name, game in games.items()])
    # The page's content security policy is switched off here, so that the escaping alone is tested.
    page.goto((tmp_path / "report.html").as_uri())
    listed = page.locator("#games button")

    def players():
        return [text.split(",")[0] for text in listed.locator("small").all_text_contents()]

    assert players() == ["careful"]
    page.select_option("#player", "")
    assert players() == [HOSTILE, "careful", "unlucky", "garbled"]
    page.select_option("#order", "violations")
    assert players() == ["garbled", HOSTILE, "careful", "unlucky"]
    for index in (0, 2, 3, 1):
        listed.nth(index).click()
    assert page.locator("#game g[data-buyer] text.budget").all_text_contents() == [
        "budget $100.00",
        "budget $60.00",
        "budget $40.00",
    ]
    assert page.locator("[data-buyer=B] circle.blunder, [data-buyer=A] .optimal, [data-buyer=B] .deal").count() == 3
    blunder = page.locator("#game td.bad").text_content()
    assert (HOSTILE in blunder, "optimal player offers buyer A a price of $100.00" in blunder) == (True, True)
    assert (page.title(), page.locator("script").count(), page.locator("img[src=x]").count()) == (
        "Haggler evaluation",
        1,
        0,
    )
    page.select_option("#order", "least")
    assert listed.first.locator("small").text_content() == "careful, market"
    page.select_option("#player", "garbled")
    assert (listed.count(), "Unreadable: no tags" in page.text_content("#game")) == (1, True)


def test_a_suites_report_works_under_its_own_security_policy(page, tmp_path):
    evaluate(["probe", "random"], tmp_path, suite="held-out", episodes=2)
    strict = page.context.browser.new_page(offline=True)
    strict.goto((tmp_path / "report.html").as_uri())
    strict.select_option("#market", "5 buyers")
    assert (strict.locator("#games button").count(), strict.locator("#game g[data-buyer]").count()) == (2, 5)
    assert strict.locator(".suite").first.locator("tr").count() == 23
    assert strict.locator(".bars .first").bounding_box()["width"] > 100


def test_back_a_reload_and_a_link_show_the_same_game(page, tmp_path):
    evaluate(["probe", "fixed:80"], tmp_path, catalog=FEW, episodes=6, no_business=True)
    page.goto((tmp_path / "report.html").as_uri())
    page.select_option("#player", "fixed:80")
    page.locator("#games button").nth(3).click()

    def shown():
        return page.input_value("#player"), page.text_content("#games [aria-current=true]"), page.text_content("#game")

    before, link = shown(), page.locator("#game a").evaluate("link => link.href")
    seeds = [str(record.seed) for record in read_records(tmp_path / "episodes.jsonl")]
    assert re.search(r"fixed:80 in market.* Seed (\d+)", before[2])[1] in seeds
    page.click("nav a")
    page.reload()
    assert shown() == before
    page.goto("about:blank")
    page.go_back()
    assert shown() == before
    page.goto("about:blank")
    page.goto(link)
    assert shown() == before


def test_cross_play_is_listed_by_opponent_and_a_link_opens_its_game(page, tmp_path):
    evaluate(["probe"], tmp_path, catalog=FEW, episodes=2, against=["leaver"], no_business=True)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("#games button").count() == 2
    anchor = page.locator("details:has-text('probe against leaver') .transcript").last.get_attribute("id")
    page.goto(f"{page.url}#{anchor}")
    assert "The rewards" in page.locator(f"#{anchor}").inner_text()
    assert page.locator(".game[open]").count() == 1


def test_on_a_phone_charts_are_legible_and_only_a_table_that_scrolls_says_so(page, tmp_path):
    evaluate(["probe", "fixed:80"], tmp_path, catalog=FEW, episodes=6, no_business=True)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("#game svg text").first.bounding_box()["height"] >= 12
    page.screenshot()  # the hints follow the first frame
    tables = page.locator(".scroll:visible").evaluate_all(
        "all => all.map(box => [box.scrollWidth > box.clientWidth, getComputedStyle(box, '::before').display])"
    )
    assert set(map(tuple, tables)) == {(True, "block"), (False, "none")}


def test_on_a_phone_no_price_is_split_and_the_page_fits(page, tmp_path):
    dear = Product("a", "A" * 80, 123_456_700, 100)
    report_of(tmp_path, [graded(game_after(offer(1, 123_456_700), Move("quit"), product=dear).record("p" * 70))])
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto((tmp_path / "report.html").as_uri())
    lines = page.locator("#game td", has_text="offers buyer B a price of $1,234,567.00").evaluate(
        """cell => {
            const [text, range] = [cell.firstChild, document.createRange()];
            range.setStart(text, text.data.indexOf("$"));
            range.setEnd(text, text.length);
            return range.getClientRects().length;
        }"""
    )
    assert (lines, page.evaluate("document.documentElement.scrollWidth")) == (1, 320)


def test_the_viewer_keeps_the_worst_games_within_its_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_BYTES", 20_000)
    good, bad = (graded(game_after(*moves).record()) for moves in ([offer(0, 10000)] * 3, [offer(0, 1)]))
    report_of(tmp_path, [replace(bad if n == 7 else good, scenario=good.scenario._replace(seed=n)) for n in range(300)])
    cards = re.findall("<template.*?</template>", (tmp_path / "report.html").read_text(), re.DOTALL)
    assert 15_000 < len("".join(cards)) <= 20_000
    assert sum("below its cost" in card for card in cards) == 1


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \r=1", "x;=1", "x\n=1", "\uff1d1"])
def test_no_cell_of_a_spreadsheet_is_a_formula(tmp_path, text):
    report_of(tmp_path, [game_after(offer(0, 1), product=Product(text, text, 100, 50, text)).record(text)])
    for name in ("games.csv", "results.csv"):
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
            (line,) = csv.DictReader(file)
        assert line["reward"] == "-1.0"
        for cell in (line[key] for key in ("player", "sku", "title", "category") if key in line):
            assert (cell[0] in "'x", set(cell) & set(";\t\r\n")) == (True, set())


def test_a_report_is_rebuilt_from_records_alone(tmp_path):
    evaluate(["probe", "schedule"], tmp_path / "whole", catalog=FEW, episodes=10)
    (tmp_path / "bare").mkdir()
    shutil.copy(tmp_path / "whole/episodes.jsonl", tmp_path / "bare")
    assert haggler("report", tmp_path / "bare").returncode == 0
    for name in ("results.csv", "games.csv"):
        assert (tmp_path / "bare" / name).read_text() == (tmp_path / "whole" / name).read_text()
    assert (tmp_path / "bare/report.html").exists()


def test_folders_merge_and_no_game_counts_twice(tmp_path):
    folders = [tmp_path / name for name in "abcd"]
    evaluate(["probe", "schedule"], folders[0], catalog=FEW, episodes=10)
    evaluate(["probe", "optimal"], folders[1], catalog=FEW, episodes=10)
    evaluate(["probe"], folders[2], catalog=FEW, episodes=10, seed=1)
    summary = build_report(folders[:3], tmp_path / "all")
    players = ["probe", "schedule", "optimal", f"probe ({folders[2]})"]
    assert [(result["player"], result["episodes"]) for result in summary["results"]] == [(p, 10) for p in players]
    assert [pair["episodes"] for pair in summary["differences"] if pair["player"] == "probe"] == [10, 10, 0]
    assert summary["differences"][2]["verdict"] == "no games in common"
    assert [note for note in summary["notes"] if "other games" in note] == summary["notes"][-1:]
    evaluate(["probe"], folders[3], catalog=FEW, episodes=2, market=Market(turns=2))
    with pytest.raises(InputError, match="other rules"):
        build_report(folders, tmp_path / "all")
