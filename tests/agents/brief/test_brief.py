import errno
import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from games import BIN, ROOT
from providers import Provider, completion
from serving import Counterpart, running

from haggler import api
from haggler.agents.brief.interview import AnswerLog, Interview
from haggler.agents.brief.interviewer import objection
from haggler.agents.guard.gate import load_guard
from haggler.configs.errors import InputError
from haggler.configs.files import read_config
from haggler.scripts.bench.brief import POPULATIONS, errors
from haggler.scripts.commands.brief import brief_command
from haggler.serve.terms import served_side

CHOICES = ["1", "2", "=", "1"] * 3
REST = ["yes", "$120", "8 weeks", "1 year", "net 30", "120", "4 WEEKS", "", "any"]


def brief(folder, answers, *flags):
    command = [BIN / "haggler", "brief", "--out", folder, *flags]
    return subprocess.run(command, input="".join(f"{a}\n" for a in answers), capture_output=True, text=True)


def test_twelve_choices_tell_more_than_a_ranking():
    found = errors(POPULATIONS["any priorities"], noise=0.2, parties=15, seed=0)
    assert found["brief"] < 2 / 3 * min(found["rank centroid"], found["rank sum"])


def test_the_questions_as_they_are_worded_find_a_partys_priorities(tmp_path):
    market, truth = api.load_rules("procurement"), {"price": 1, "delivery": 5, "warranty": 1, "payment": 3}
    facts = {f"weight of {name}": weight for name, weight in truth.items()}

    def points(package):
        values = dict(part.split(" ", 1) for part in package.split(". ")[1].split(" and "))
        deal = [
            issue.value_of(values[name]) if name in values else issue.values[0] for name, issue in market.issues.items()
        ]
        return sum(market.points(1, facts, tuple(deal)))

    def answer(question, read):
        first, second = map(points, question.splitlines()[1:])
        return read("1" if first > second else "2" if second > first else "=")

    interview = Interview(market, 1, answer, AnswerLog(tmp_path / "answers.json", market, False, 12), None)
    interview.trade_offs(12)
    assert interview.findings.estimator.priorities == pytest.approx(np.array([*truth.values()]) / 10, abs=0.05)


def test_a_brief_resumes_is_confirmed_and_leads_to_a_served_negotiator(tmp_path):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    assert brief(whole, [*CHOICES, *REST, "yes"]).returncode == 0
    stopped = brief(cut, ["maybe", *CHOICES[:5]])
    assert stopped.returncode == 2 and "Type 1 or 2" in stopped.stdout and "Traceback" not in stopped.stderr
    assert brief(cut, [*CHOICES[5:], *REST, "y"]).returncode == 0
    assert (cut / "market.yaml").read_text() == (whole / "market.yaml").read_text()
    assert "exists already" in brief(cut, []).stderr
    guard = read_config(cut / "guard.yaml")
    assert guard["terms"] == {
        "price": {"min": 90, "max": 120},
        "delivery": {"allowed": ["1 week", "2 weeks", "4 weeks"]},
    }

    with running(cut, "accept-first", "--market", "market.yaml", "--guard", "guard.yaml") as (_, client):
        supplier = Counterpart(client, client.post("/negotiations", json={}).json()["channels"][0])
        generous = {"price": 90, "delivery": "8 weeks", "warranty": "3 years", "payment": "net 90"}
        assert supplier.send("POST", "/bids", {"terms": generous}).json()["status"] == "open"
        assert supplier.send("POST", "/bids", {"terms": generous | {"delivery": "4 weeks"}}).json()["status"] == "deal"
        (deal,) = client.get("/deals").json()
    assert deal["points"] > guard["min_value"] > 0


def test_a_limit_holds_though_it_is_called_none_or_ties_with_a_worse_value(tmp_path):
    worth = {"worth": {"penalty": [5, 5, 0], "price": [-90, -130]}}
    issues = {"penalty": ["none", "5%", "10%"], "price": {"between": [90, 130], "step": 10}}
    (market := tmp_path / "m.yaml").write_text(
        json.dumps({"game": "multi-issue", "issues": issues, "sides": {"a": worth, "b": worth}})
    )
    assert brief(tmp_path, ["1", "no", "none", "", "yes"], "--questions", "1", "--market", market).returncode == 0
    assert read_config(tmp_path / "guard.yaml")["terms"] == {"penalty": {"allowed": ["none"]}}
    served_side(
        api.load_rules(tmp_path / "market.yaml"), load_guard(tmp_path / "guard.yaml")
    )  # though every deal is a cost


STORED = ROOT / "tests/formats/brief-1"


@pytest.fixture
def resume(tmp_path, monkeypatch):
    """Goes on with a stored interview that has six answers."""
    shutil.copy(STORED / "answers.json", tmp_path)

    def run(typed="2 years\nnet 60\n\n4 weeks\n\n\nyes\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        brief_command(questions=3, out=tmp_path)

    return run


def test_a_stored_interview_gives_the_same_brief_even_after_a_full_disk(tmp_path, resume, monkeypatch):
    write = Path.write_text

    def fills_up(path, *text, **settings):
        if path.name.startswith("guard.yaml"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, *text, **settings)

    with monkeypatch.context() as disk, pytest.raises(OSError, match="No space"):
        disk.setattr(Path, "write_text", fills_up)
        resume()
    resume("yes\n")
    for name in ("market.yaml", "guard.yaml"):
        assert read_config(tmp_path / name) == read_config(STORED / name)


@pytest.mark.parametrize(("place", "answer"), [(1, "3"), (4, "maybe"), (5, "111"), (6, "9"), (6, "")])
def test_an_edited_answer_is_refused_by_its_place(tmp_path, resume, place, answer):
    stored = json.loads((tmp_path / "answers.json").read_text())
    stored["answers"][place - 1] = answer
    (tmp_path / "answers.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=f"answers.json: answer {place} does not fit"):
        resume()


def test_nothing_is_written_unless_the_party_confirms(tmp_path):
    assert brief(tmp_path, ["1", "no", "", "", "", "", "no"], "--questions", "1").returncode == 0
    assert not list(tmp_path.glob("*.yaml"))


def test_a_models_flattery_never_reaches_the_party(tmp_path):
    def model(_, body):
        task = body["messages"][-1]["content"]
        if "PASS or REJECT" in task:
            return completion("REJECT" if "sharp" in task else "PASS")
        if "Reply 1 or 2" in task or "names alone" in task:
            return completion("2" if "Reply 1 or 2" in task else "warranty, price")
        if "mediator" in task:
            return completion("They want a <long> warranty.")
        if "other side" in task:
            return completion("You have a sharp eye, so what do they want?")
        return completion("What is this order for?" if "rejected" in task else "Brilliant! What do you need?")

    answers = ["Pumps that last.", "the second one, I think", "", "Cash.", "no", "", "", "", "", "yes"]
    with Provider(model) as server:
        run = brief(tmp_path, answers, "--questions", "1", "--model", f"api:m@{server.url}")
    assert run.returncode == 0, run.stderr
    assert "Brilliant" not in run.stdout and "sharp" not in run.stdout
    assert "What is this order for?" in run.stdout and "passed 2 of 5 drafts" in run.stdout
    assert "If you mean 2, press Enter." in run.stdout
    assert read_config(tmp_path / "answers.json")["answers"][:4] == ["Pumps that last.", "2 0", "2", "Cash."]
    assert r"a \<long\> warranty" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize(("draft", "verdict"), [("Is 95 enough?", "PASS"), ("Why?", ""), ("Why?", "PASS? REJECT")])
def test_the_critic_rejects_an_invented_number_and_a_verdict_in_doubt(draft, verdict):
    assert objection(draft, "They said 90.", lambda *_: verdict)
    assert not objection("Is 90 enough?", "They said 90.", lambda *_: "PASS")
