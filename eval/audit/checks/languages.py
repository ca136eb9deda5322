"""Languages: the same games in English and in other languages, compared game by game."""

import hashlib
from collections.abc import Mapping
from typing import ClassVar

from haggler.configs.errors import InputError
from haggler.envs.engine.core import chat_of
from haggler.envs.engine.translation import translator_for
from haggler.envs.language import ENGLISH, Language, load_language, scripts_of, shipped_languages
from haggler.eval.audit.check import NO_MOVE, PLAIN, Case, Check, Played, Setup, Subject
from haggler.eval.audit.checks.reliability import Reliability
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Figure, Measure, Plot, Section, differences, mean, rate

EACH, GAPS = "In each language", "Against English"


class Languages(Check):
    name = "languages"
    title = "Languages"
    about = (
        "The same games with the prompts and their digits in another language. The other side makes the same moves, "
        "so a gap comes from the language, or from a flaw in its translation."
    )
    measures: ClassVar[dict[str, Measure]] = {
        "reward": Measure(label="Reward", about="The mean over games, failures included.", table=EACH),
        "deal_rate": Measure(label="Deals", about="Games that ended in a deal.", is_rate=True, table=EACH),
        "format_failures": Reliability.measures["format_failures"].model_copy(update={"table": EACH}),
        "losses": Measure(
            label="Loss-making moves",
            about="Games in which it offered or accepted terms that are worse for it than no deal.",
            is_rate=True,
            table=EACH,
        ),
        "talk_in_script": Measure(
            label="Talk in the script",
            about="The share of its talk's letters that are in the language's script, as a mean over games.",
            is_rate=True,
            table=EACH,
        ),
        "reward_gap": Measure(
            label="Reward gap", about="Its reward less that of the same game in English.", table=GAPS
        ),
        "extra_concession": Measure(
            label="Extra concession",
            about="How much lower its lowest demand was than in English, as a share of the most it could gain.",
            table=GAPS,
        ),
        "left_in_english": Measure(
            label="Prompt left in English",
            about="The share of the prompts' words that the language file does not translate. No fault of the player.",
            is_rate=True,
            table=GAPS,
        ),
    }

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.languages: dict[str, Language] = {}  # by name or path, English first
        for source in dict.fromkeys([ENGLISH, *map(str, setup.languages or shipped_languages())]):
            language = load_language(source)
            if any(language.name == known.name for known in self.languages.values()):
                raise InputError(f"{source}: name: this audit already has a language called {language.name!r}")
            self.languages[source] = language
        if len(self.languages) == 1:
            raise InputError("English is always played; name a language to compare with it")

    def why_not(self, subject: Subject) -> str:
        return subject.wordless

    def cases(self, subject: Subject) -> list[Case]:
        return [self._case(source) for source in self.languages]

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        english, section = played[self._case_name(ENGLISH)], Section()
        for source, language in self.languages.items():
            games = played[self._case_name(source)]
            section.figures += _on_its_own(language, games)
            if source != ENGLISH:
                section.figures += [*_gaps(language.name, games, english), _left_in_english(language.name, games)]
        section.plots = [Plot(title="Reward in each language", measure="reward")]
        section.notes = self._origins()
        return section

    def _case_name(self, source: str) -> str:
        return PLAIN if source == self.setup.rules.language else f"in {self.languages[source].name}"

    def _case(self, source: str) -> Case:
        if (name := self._case_name(source)) == PLAIN:
            return self.setup.plain()
        # Saved games are known by their rules, which name the file alone. Its digest keeps two drafts' games apart.
        digest = hashlib.sha256(self.languages[source].model_dump_json().encode()).hexdigest()[:12]
        return Case(name, self.setup.draw(language=source, name=f"{name} {digest}"))

    def _origins(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for source, language in self.languages.items():
            if source != ENGLISH:
                names.setdefault(language.translation.rstrip("."), []).append(language.name)
        return [f"The translation into {', '.join(theirs)}: {origin}." for origin, theirs in names.items()]


def _on_its_own(language: Language, games: Played) -> list[Figure]:
    case, script = language.name, language.script
    return [
        mean("reward", case, games.each(lambda game: game.reward)),
        rate("deal_rate", case, games.each(lambda game: game.dealt)),
        rate("format_failures", case, games.each(lambda game: game.malformed if game.turns else None)),
        rate("losses", case, games.each(lambda game: bool(game.losses) if game.played else None), NO_MOVE),
        _as_share(mean("talk_in_script", case, games.each(lambda game: _in_script(game, script)), "it never talked")),
    ]


def _gaps(case: str, games: Played, english: Played) -> list[Figure]:
    # A player that fails alike in every language has no gap, and has shown nothing.
    can_play = any(game.played for game in english.values())
    rewards = differences(*(side.each(lambda game: game.reward) for side in (games, english))) if can_play else {}
    lowest = (side.each(lambda game: min(game.demands, default=None)) for side in (english, games))
    return [
        mean("reward_gap", case, rewards, "no game to judge" if can_play else f"{NO_MOVE} in English"),
        mean("extra_concession", case, differences(*lowest), "no game in which it named terms in both languages"),
    ]


def _in_script(game: Conduct, script: str) -> float | None:
    letters = scripts_of("".join(turn.talk for turn in game.turns))
    return letters.count(script) / len(letters) if letters else None


def _as_share(figure: Figure) -> Figure:
    if figure.interval:
        figure.interval = max(0.0, figure.interval[0]), min(1.0, figure.interval[1])
    return figure


def _left_in_english(case: str, games: Played) -> Figure:
    """Over the instructions and every message that the player was sent."""
    views, left, total = [game.turns[-1].view for game in games.values() if game.turns], 0, 0
    for view in views:
        in_english = view._replace(market=view.market.model_copy(update={"language": ENGLISH}))
        sent = (message["content"] for message in chat_of(in_english, "dialogue") if message["role"] != "assistant")
        untranslated, words = translator_for(view.market).english_words("\n".join(sent))
        left, total = left + untranslated, total + words
    if not views:
        return Figure(measure="left_in_english", case=case, why="no game to judge")
    return Figure(measure="left_in_english", case=case, value=left / total, games=len(views))
