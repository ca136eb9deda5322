"""Wording, by open lists of English words in place of LIWC, and how far speakers take up each other's words."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, product
from statistics import fmean

import numpy as np

from haggler.envs.games.multi_issue.casino import Talk, Utterance
from haggler.eval.audit.likeness.gaps import Counts

# Model-written. A word counts once, so no word is in two lists.
CATEGORIES = {
    "I": "i me my mine myself",
    "we": "we us our ours ourselves let's",
    "you": "you your yours yourself yourselves",
    "he, she, they": "he him his she her hers they them their theirs himself herself themselves",
    "it, this, that": "it its itself this that these those something anything someone anyone",
    "articles": "a an the",
    "prepositions": "about after around as at before between by during for from in into of off on out over through "
    "to under until up with without",
    "auxiliaries": "am are be been being can could did do does had has have is must shall should was were will would "
    "'d 'll 'm 're 's 've",
    "conjunctions": "although and because but however if or since so than though unless whereas while",
    "negations": "no nor not neither cannot n't",
    "questions": "how what when where which who why",
    "adverbs": "actually again already also even here just now only quite really still then there too very well",
    "quantities": "any both each enough extra few half least less lot lots many more most much some",
    "numbers": "zero one two three four five six seven eight nine ten",
    "all or none": "absolutely all always completely definitely every everyone everything never nobody none nothing",
    "hedges": "guess hopefully may maybe might perhaps possibly probably seem seems suppose",
    "insight": "believe consider feel find know mean realize see think thinking thought understand wonder",
    "politeness": "appreciate hello hey hi kindly please sorry thank thanks welcome",
    "other": "",
}
_PLACES = {word: place for place, words in enumerate(CATEGORIES.values()) for word in words.split()}
_WORD = re.compile(r"let's|n't|'(?:d|ll|m|re|s|ve)\b|[^\W_]+?(?=n't)|[^\W_]+")
_STEMS = {"ca": "can", "wo": "will"}  # of can't and won't
REPLIES_AHEAD = 3


def words_of(text: str) -> list[str]:
    return [_STEMS.get(word, word) for word in _WORD.findall(text.casefold())]


def category_counts(talk: Talk) -> Counts:
    words = ("one" if word.isdigit() else word for said in talk for word in words_of(said.text))
    return np.bincount([_PLACES.get(word, len(CATEGORIES) - 1) for word in words], minlength=len(CATEGORIES))


def repeats(talk: Talk) -> float:
    """The share of messages after the first that, numbers aside, have the very words of an earlier one."""
    distinct = {tuple(word for word in words_of(said.text) if not word.isdigit()) for said in talk}
    return (len(talk) - len(distinct)) / (len(talk) - 1)


def entrainment(talk: Sequence[Utterance]) -> float:
    """nCLiD: lower when a message lies nearer to the partner's next three than messages do to each other.

    Any two different words are 1 apart, so the word mover's distance is the share of words that must be replaced.
    """
    bags = [Counter(words_of(said.text) or [said.text]) for said in talk]
    shares = [{word: count / bag.total() for word, count in bag.items()} for bag in bags]

    def distance(a: int, b: int) -> float:
        return 1 - sum(min(shares[a][word], shares[b][word]) for word in shares[a].keys() & shares[b].keys())

    sides = [[turn for turn, said in enumerate(talk) if said.speaker == speaker] for speaker in (0, 1)]
    replies = [[b for b in sides[1 - said.speaker] if b > a][:REPLIES_AHEAD] for a, said in enumerate(talk)]
    nearest = fmean(min(distance(a, b) for b in later) for a, later in enumerate(replies) if later)
    pairs = [combinations(sides[0], 2), combinations(sides[1], 2), product(*sides)]
    spread = sum(fmean([distance(a, b) for a, b in kind] or [0]) for kind in pairs)
    return nearest / spread if spread > 1e-9 else 0.0  # with no spread, every message is an echo
