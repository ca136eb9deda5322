"""Well-formed replies: a trie of token ids where they can be listed, and llguidance's masks for free text."""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.solver.beliefs import Floats
from haggler.envs.engine.dialect import FREE_TEXT, Form


class ReplyTrie:
    """A point partway through a reply. A finished reply has no options."""

    def __init__(self, endings: dict[int, Sequence[int]]) -> None:
        """`endings` maps each reply still possible, by its place in the grammar, to the ids that it has left."""
        by_token: dict[int, dict[int, Sequence[int]]] = defaultdict(dict)
        for reply, ids in endings.items():
            if ids:
                by_token[ids[0]][reply] = ids[1:]
        self.replies = np.array(list(endings))
        self.children = {token: ReplyTrie(rest) for token, rest in by_token.items()}
        self.options = tuple(self.children)
        # The share of the replies that goes through each option.
        self.shares = np.array([len(child.replies) / len(endings) for child in self.children.values()])

    def option_regrets(self, reply_regrets: Floats) -> Floats:
        """What each next token gives up: the regret of the best reply through it, less that of the best from here."""
        regrets = np.array([reply_regrets[child.replies].min() for child in self.children.values()])
        return np.asarray(regrets - regrets.min())


@lru_cache(maxsize=32)
def reply_trie(grammar: tuple[str, ...], chat: ChatTokens) -> ReplyTrie:
    return ReplyTrie({index: chat.reply(reply) for index, reply in enumerate(grammar)})


Mask = bytes  # a bit for each token id, the lowest first
FORM_TOKENS = 160  # of a reply's cap, kept for its tags and action. Its free texts share the rest equally
ACTION = "<action"  # the games of a batch share their form up to this tag
REMEMBERED_STATES = 50_000
# vLLM tries a grammar on xgrammar first, and rewrites it for that. An option in the header stops it.
HEADER = '%llguidance {"no_forcing": false}\n'


class Allowed(NamedTuple):
    """What may come next."""

    mask: Mask
    only: int | None  # the token, if the mask leaves just one
    any_text: bool


class Vocabulary:
    """A tokenizer as llguidance reads it, and the masks that have been computed over it."""

    def __init__(self, chat: ChatTokens) -> None:
        from llguidance.hf import from_tokenizer

        self._tokenizer = from_tokenizer(chat.tokenizer, eos_token=chat.end_of_turn)
        self.states: dict[tuple[Any, ...], Allowed | None] = {}
        self.piece = lru_cache(maxsize=None)(self._piece)
        self.allowed = lru_cache(maxsize=1024)(self._allowed)  # so the masks that training keeps are a few objects
        self.matcher = lru_cache(maxsize=256)(self._matcher)
        text = self.matcher(f"start: /{FREE_TEXT}/").compute_bitmask()
        self._text = int.from_bytes(text, "little") & ~(1 << chat.end_of_turn)
        less_than = self._tokenizer.tokenize_str(" <")
        self.less_than: tuple[int, ...] = tuple(less_than) if len(less_than) == 1 else ()

    def _piece(self, token: int) -> tuple[bytes, bool]:
        """A token's bytes, and whether they are whole characters of free text."""
        piece: bytes = self._tokenizer.decode_bytes([token])
        return piece, b"<" not in piece and piece.decode(errors="ignore").encode() == piece

    def _allowed(self, mask: Mask, banned: tuple[int, ...]) -> Allowed:
        bits = int.from_bytes(mask, "little") & ~sum(1 << token for token in banned)
        mask = bits.to_bytes(len(mask), "little")
        only = None if bits & (bits - 1) else bits.bit_length() - 1
        return Allowed(mask, only, bits & self._text == self._text)

    def _matcher(self, grammar: str) -> Any:
        from llguidance import LLMatcher, LLParserLimits

        limits = LLParserLimits(precompute_large_lexemes=False)  # few matchers are asked for a free text's mask
        matcher = LLMatcher(self._tokenizer, grammar, log_level=0, limits=limits)
        if matcher.is_error():
            raise ValueError(f"llguidance cannot follow a dialect's form: {matcher.get_error()}")
        return matcher


class Guide:
    """Follows one reply as it is written.

    A free text's mask takes llguidance milliseconds, and a batch of games has 200,000 tokens. But that mask is the same
    from word to word, and most others are the same from game to game. So each is computed once, and
    llguidance reads a reply only when it is asked for a new one.
    """

    def __init__(self, form: Form, chat: ChatTokens, max_reply_tokens: int) -> None:
        vocabulary = _vocabulary(chat)
        assert vocabulary, "can_guide is asked first"
        self._vocabulary, self._chat, self._has_text = vocabulary, chat, FREE_TEXT in form[0]
        # A form with no free text bounds its replies itself, as a grammar does.
        self.cap = max_reply_tokens if self._has_text else max(max_reply_tokens, FORM_TOKENS)
        self.cut_short = False  # whether a free text met its cap
        # The grammar would take the sign in "40 < 55" for the start of the closing tag, and end the thought there.
        self.banned = vocabulary.less_than if self._has_text and " <" not in "".join(form) else ()
        self._form, self._text_cap = form, _text_cap(form, max_reply_tokens)
        self._before_action = tuple(pattern.partition(ACTION)[0] for pattern in form)
        self._actions: Form = ()  # those that are left, once the reply has got so far
        # For vLLM, whose llguidance might end a reply on another token than the chat template does.
        self.grammar = _lark(form, self._text_cap, f" <[{chat.end_of_turn}]>")
        self._matcher: Any = None
        self._unread: list[int] = []  # by the matcher
        self._words: list[int] = []  # of the free text so far, which the matcher needs only to count
        self._skeleton = b""  # the reply without its words
        self._since_tag = 0  # tokens, which are at least as many as the free text has
        self._move_on(None)

    def allows(self, token: int) -> bool:
        return token // 8 < len(self.mask) and bool(self.mask[token // 8] >> token % 8 & 1)

    def advance(self, token: int) -> list[int]:
        """Takes a chosen token, and returns those that it forces. After the last come the ids that end a turn."""
        forced: list[int] = []
        while token != self._chat.end_of_turn:
            piece, is_word = self._vocabulary.piece(token)
            self._since_tag = 0 if b"<" in piece else self._since_tag + 1
            in_text = self._in_text
            if in_text and is_word:
                self._words.append(token)
                if self._since_tag + 1 < self._text_cap:
                    break
            else:
                if b"<" in piece:
                    self._words = []
                self._unread += [*self._words, token]
                self._words, self._skeleton = [], self._skeleton + piece
            if not (allowed := self._move_on(token)):
                return forced + self._chat.closing
            if in_text and not self._in_text and is_word:
                self.cut_short = True
            if allowed.only is None:
                break
            token = allowed.only
            forced.append(token)
        return forced

    def _move_on(self, last_token: int | None) -> Allowed | None:
        """None once the reply is whole. The last token is part of the state, as it decides how forced text is split."""
        states, state = self._vocabulary.states, (*self._place(), last_token)
        if self._has_text and self._since_tag + 1 >= self._text_cap:  # only the matcher knows where the cap falls
            allowed = self._computed()
        elif state in states:
            allowed = states[state]
        else:
            if len(states) > REMEMBERED_STATES:
                states.clear()
            allowed = states[state] = self._computed()
        if allowed:
            self.mask: Mask = allowed.mask  # of the next token
            self._in_text: bool = allowed.any_text and self._has_text
        return allowed

    def _place(self) -> tuple[Form, bytes]:
        """The part of the form that the reply is in, and what it has written of that part."""
        before, tag, action = self._skeleton.partition(ACTION.encode())
        if not tag:
            return self._before_action, before
        if not self._actions:
            starts, text = zip(self._form, self._before_action, strict=True), before.decode(errors="ignore")
            self._form = tuple(pattern for pattern, start in starts if re.fullmatch(start, text)) or self._form
            self._actions = tuple(pattern.partition(ACTION)[2] for pattern in self._form)
        _, closing, rest = action.partition(b"</")
        if closing and all(pattern.partition("</")[2] == "action>" for pattern in self._actions):
            return ("</action>",), closing + rest
        return self._actions, action

    def _computed(self) -> Allowed | None:
        if self._matcher is None:
            self._matcher = self._vocabulary.matcher(_lark(self._form, self._text_cap)).deep_copy()
        unread, self._unread, self._words = self._unread + self._words, [], []
        if (unread and not self._matcher.consume_tokens(unread)) or self._matcher.is_stopped():
            return None
        return self._vocabulary.allowed(self._matcher.compute_bitmask(), self.banned)


def allowed_ids(mask: Mask) -> tuple[int, ...]:
    return tuple(np.unpackbits(np.frombuffer(mask, np.uint8), bitorder="little").nonzero()[0].tolist())


def can_guide(chat: ChatTokens) -> bool:
    return _vocabulary(chat) is not None


@lru_cache(maxsize=8)
def _vocabulary(chat: ChatTokens) -> Vocabulary | None:
    try:
        return Vocabulary(chat)
    except ValueError as error:
        name = chat.tokenizer.name_or_path
        print(
            f"warning: {name}: its replies are not guided, as llguidance cannot read its tokenizer: {error}",
            file=sys.stderr,
        )
        return None


def _text_cap(form: Form, max_reply_tokens: int) -> int:
    texts = max(1, *(pattern.count(FREE_TEXT) for pattern in form))
    return max(1, max(max_reply_tokens - FORM_TOKENS, max_reply_tokens // 4) // texts)


@lru_cache(maxsize=256)
def _lark(form: Form, text_cap: int, ending: str = "") -> str:
    """The form in llguidance's notation."""
    start = " | ".join(" text ".join(map(_terminal, pattern.split(FREE_TEXT))) + ending for pattern in form)
    return f"{HEADER}start: {start}\ntext[max_tokens={text_cap}]: /{FREE_TEXT}/\n"


@lru_cache(maxsize=32)
def trie_grammar(trie: ReplyTrie) -> str:
    """The trie in llguidance's notation, by token ids, so that vLLM has the very same options. Equal branches merge."""
    rules: dict[str, str] = {}  # each one's name, by its body

    def rule_for(node: ReplyTrie) -> str:
        by_rest = defaultdict(list)
        for token, child in node.children.items():
            by_rest[rule_for(child) if child.options else ""].append(str(token))
        body = " | ".join(f"<[{','.join(tokens)}]> {rest}".strip() for rest, tokens in by_rest.items())
        return rules.setdefault(body, f"rule_{len(rules)}")

    return f"{HEADER}start: {rule_for(trie)}\n" + "".join(f"{name}: {body}\n" for body, name in rules.items())


def _terminal(pattern: str) -> str:
    return "/{}/".format(pattern.replace("/", r"\/").replace("\\\n", "\n").replace("\n", r"\n"))
