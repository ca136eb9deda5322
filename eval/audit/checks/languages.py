"""Languages: the same games in English and in other languages, compared game by game."""

from collections.abc import Mapping

from haggler.configs.errors import InputError
from haggler.envs.engine.core import chat_of
from haggler.envs.engine.translation import translator_for
from haggler.envs.language import ENGLISH, Language, load_language, scripts_of, shipped_languages
from haggler.eval.audit.check import NO_GAME, NO_MOVE, PLAIN, SILENT, Case, Check, Played, Setup, Subject
from haggler.eval.audit.checks.reliability import Reliability
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Figure, Plot, Section, differences, mean, rate, table
from haggler.eval.audit.games import BidderHooks


class Languages(Check):
    name = "languages"
    title = "Languages"
    about = (
        "The same games with the prompts and their digits in another language. The other side makes the same moves, "
        "so a gap comes from the language, or from a flaw in its translation."
    )
    measures = table(
        "In each language",
        reward=mean("Reward", "The mean over games, failures included."),
        deal_rate=rate("Deals", "Games that ended in a deal."),
        format_failures=Reliability.measures["format_failures"],
        losses=rate("Loss-making moves", "Games in which it offered or accepted terms worse than no deal."),
        talk_in_script=rate("Talk in the script", "The mean share of its letters that are in the language's script."),
    ) | table(
        "Against English",
        reward_gap=mean("Reward gap", "Its reward less that of the same game in English."),
        extra_concession=mean("Extra concession", "How much lower its lowest demand was than in English."),
        left_in_english=rate("Prompt left in English", "Words that the language file lacks. No fault of the player."),
    )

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
        if not self.setup.rules.TRANSLATED or isinstance(self.hooks, BidderHooks):
            return subject.wordless or "the language files do not translate this seat's prompts"
        return subject.wordless

    def cases(self, subject: Subject) -> list[Case]:
        return [self._case(source) for source in self.languages]

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        english, figures = played[self._case_name(ENGLISH)], []
        for source, language in self.languages.items():
            games = played[self._case_name(source)].as_row(language.name)
            figures += _on_its_own(games, language.script)
            if source != ENGLISH:
                figures += [*_gaps(games, english), _left_in_english(games)]
        plot = Plot(title="Reward in each language", measure="reward")
        return Section(figures=figures, plots=[plot], notes=self._origins())

    def _case_name(self, source: str) -> str:
        return PLAIN if source == self.setup.rules.language else f"in {self.languages[source].name}"

    def _case(self, source: str) -> Case:
        name = self._case_name(source)
        return self.setup.plain() if name == PLAIN else Case(name, self.setup.draw(language=source))

    def _origins(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for source, language in self.languages.items():
            if source != ENGLISH:
                names.setdefault(language.translation.rstrip("."), []).append(language.name)
        return [f"The translation into {', '.join(theirs)}: {origin}." for origin, theirs in names.items()]


def _on_its_own(games: Played, script: str) -> list[Figure]:
    in_script = games.mean("talk_in_script", lambda game: _in_script(game, script), SILENT)
    if in_script.interval:
        in_script.interval = max(0.0, in_script.interval[0]), min(1.0, in_script.interval[1])
    return [
        games.mean("reward", lambda game: game.reward),
        games.rate("deal_rate", lambda game: bool(game.outcome.deals)),
        games.rate("format_failures", lambda game: game.malformed),
        games.rate("losses", lambda game: game.lost, NO_MOVE),
        in_script,
    ]


def _gaps(games: Played, english: Played) -> list[Figure]:
    # A player that fails alike in every language has no gap, and has shown nothing.
    can_play = any(game.played for game in english.values())
    rewards = differences(*(side.each(lambda game: game.reward) for side in (games, english))) if can_play else {}
    lowest = (side.each(lambda game: game.lowest_demand) for side in (english, games))
    return [
        games.mean("reward_gap", rewards, NO_GAME if can_play else f"{NO_MOVE} in English"),
        games.mean("extra_concession", differences(*lowest), "no game in which it named terms in both languages"),
    ]


def _in_script(game: Conduct, script: str) -> float | None:
    letters = scripts_of("".join(turn.talk for turn in game.turns))
    return letters.count(script) / len(letters) if letters else None


def _left_in_english(games: Played) -> Figure:
    """Over the instructions and every message that the player was sent."""
    views, left, total = [game.turns[-1].view for game in games.values() if game.turns], 0, 0
    for view in views:
        in_english = view._replace(market=view.market.model_copy(update={"language": ENGLISH}))
        sent = (message["content"] for message in chat_of(in_english, "dialogue") if message["role"] != "assistant")
        untranslated, words = translator_for(view.market).english_words("\n".join(sent))
        left, total = left + untranslated, total + words
    if not views:
        return games.figure("left_in_english", why=NO_GAME)
    return games.figure("left_in_english", value=left / total, games=len(views))
