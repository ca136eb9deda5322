"""`haggler brief`."""

import shlex
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import yaml
from typer import Option

from haggler.agents.brief.interview import QUESTIONS, AnswerLog, Interview, yes_or_no
from haggler.agents.brief.interviewer import ROLE, Interviewer
from haggler.agents.brief.summary import brief_from
from haggler.agents.counterparts import Prompt
from haggler.agents.roster import MODEL_NAMES, Roster, is_api, model_source
from haggler.configs.errors import InputError
from haggler.configs.saving import replacing, sole_use_of
from haggler.envs.engine.dialect import Form, after_thinking
from haggler.envs.engine.keys import EITHER
from haggler.envs.engine.registry import load_rules, only, with_role
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.envs.market.keys import BuyerModel
from haggler.scripts.commands.terminal import printable

ANSWERS_NAME = "answers.json"
FILES = "summary.md", "market.yaml", "guard.yaml"
DRAFT_TOKENS = 150


def brief_command(
    market: Annotated[
        str, Option(help="A multi-issue market, which gives the issues and their values.")
    ] = "procurement",
    role: Annotated[str | None, Option(help="The party's side. By default the market's, or else its first.")] = None,
    model: Annotated[str | None, Option(help=f"An interviewer: {', '.join(MODEL_NAMES)}. It needs none.")] = None,
    questions: Annotated[int, Option(min=1, max=100, help="How many trade-offs to ask about.")] = QUESTIONS,
    out: Annotated[Path, Option(help="The folder for the summary, the market file and the guard.")] = Path(
        "runs/brief"
    ),
    api_config: Annotated[Path | None, Option(help="A YAML file of prices and a cap, for an API model.")] = None,
) -> None:
    """Interview one party, and write its side of a market file and its guard's rules."""
    rules = only(MultiIssue, load_rules(market))
    rules = with_role(rules, role or (rules.roles[0] if rules.role == EITHER else None))
    seat = rules.roles.index(rules.role)
    interviewer = _interviewer(model, rules, api_config) if model else None
    with sole_use_of(out, "interview"):
        if taken := [name for name in FILES if (out / name).exists()]:
            raise InputError(f"{out / taken[0]} exists already; choose another --out")
        log = AnswerLog(out / ANSWERS_NAME, rules, bool(model), questions)
        interview = Interview(rules, seat, _asked, log, interviewer)
        if log.stored.answers:
            print(f"Going on after {len(log.stored.answers)} answers.")
        print(printable(f"You are the {rules.role}. {rules.story}".strip()))
        found = interview.run(questions)
        brief = brief_from(
            rules, seat, found, interviewer.summed_up(found.so_far) if interviewer and found.said else ""
        )
        print("", *map(printable, brief.summary.splitlines()), sep="\n")
        if interviewer:
            print(f"\nThe critic passed {interviewer.drafts['passed']} of {interviewer.drafts.total()} drafts.")
        if _asked("Is this right? (yes or no)", yes_or_no) == "no":
            (out / ANSWERS_NAME).replace(out / f"declined-{ANSWERS_NAME}")
            print("No brief was written. Run the command again to start afresh.")
            return
        files = [
            yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, default_flow_style=None) for keys in brief[1:]
        ]
        with ExitStack() as drafts:  # all three or none, so that a full disk leaves an interview that can resume
            for name, text in zip(FILES, [brief.summary, *files], strict=True):
                drafts.enter_context(replacing(out / name)).write_text(text, encoding="utf-8", errors="replace")
    print(printable(f"Wrote {', '.join(FILES)} in {out}. To negotiate by them:"))
    market_file, guard_file = (shlex.quote(str(out / name)) for name in FILES[1:])
    print(printable(f"  haggler serve {rules.teacher} --market {market_file} --guard {guard_file}"))


def _interviewer(name: str, rules: MultiIssue, api_config: Path | None) -> Interviewer:
    if not (is_api(name) or model_source(name)):
        raise InputError(f"--model: {name!r} is not a language model: {', '.join(MODEL_NAMES)}")
    talker = Roster(rules, [], api_config=api_config).talker(name)
    member = BuyerModel(player=name, weight=1, temperature=0, max_tokens=DRAFT_TOKENS)

    def ask(task: str, form: Form | None) -> str:
        messages = [{"role": "system", "content": ROLE}, {"role": "user", "content": task}]
        (reply,) = talker([Prompt(messages, 0, form=form)], member)
        if reply is None:
            print(
                printable(f"warning: {name} gave no answer, so the interview goes on without it here"), file=sys.stderr
            )
        return after_thinking(reply or "").strip()

    return Interviewer(ask, f"{rules.story} They are the {rules.role}. The issues are {', '.join(rules.issues)}.")


def _asked(question: str, read: Callable[[str], str]) -> str:
    print("", *map(printable, question.splitlines()), sep="\n")
    while True:
        try:
            return read(input("> ").encode(errors="replace").decode().strip())
        except ValueError as advice:
            print(printable(str(advice)))
        except EOFError:
            raise InputError("the interview is not over; its answers are saved, and the same command goes on") from None
