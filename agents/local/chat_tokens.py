"""A chat as token ids that only ever grow, so that each turn's context is a prefix of the next.

A model's own chat template is adapted to show it the rules, and to ask for a reply and nothing before that. The
changes are written into the template, so an adapter carries them to any program that loads its tokenizer.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from haggler.configs.errors import InputError
from haggler.configs.files import locate

# Private-use characters: no template trims, escapes or contains them.
SYSTEM, FIRST, REPLY, NEXT = "\ue000", "\ue001", "\ue002", "\ue003"
CHAT = [
    {"role": role, "content": mark}
    for role, mark in (("system", SYSTEM), ("user", FIRST), ("assistant", REPLY), ("user", NEXT))
]
_RULES_AS_USER = (
    "{%- if messages[0].role == 'system' -%}"
    "{%- set rules = messages[0].content + '\\n\\n' -%}"
    "{%- set messages = [dict(role='user', content=rules + messages[1].content)] + messages[2:] -%}"
    "{%- endif -%}"
)


def adapt_template(tokenizer: Any) -> None:
    if (
        not isinstance(tokenizer.chat_template, str)
        or tokenizer.chat_template == locate("templates", "terse").read_text()
    ):
        return  # a model with an adapter merged into it may have `terse`, which drops the rules on purpose
    if "enable_thinking" in tokenizer.chat_template:
        set_defaults(tokenizer, {"enable_thinking": False})  # it would use up the cap on a reply
    if SYSTEM not in _before_reply(tokenizer, CHAT):  # refused, dropped, or moved to the last turn
        tokenizer.chat_template = _RULES_AS_USER + tokenizer.chat_template
    prompt, before_reply = _before_reply(tokenizer, CHAT[:2]), _before_reply(tokenizer, CHAT)
    # gpt-oss's prompt stops short of naming a channel, and the model would open one to think in.
    if prompt and before_reply.startswith(prompt) and (channel := before_reply.removeprefix(prompt)).strip():
        ending = f"{{%- if add_generation_prompt -%}}{{{{ {channel!r} }}}}{{%- endif -%}}"
        tokenizer.chat_template = tokenizer.chat_template.removesuffix("\n") + ending


def set_defaults(tokenizer: Any, values: Mapping[str, bool | int | str]) -> None:
    """Values for the template's variables, which come before any that were set earlier."""
    lines = (f"{{%- set {name} = {name} | default({value!r}) -%}}" for name, value in values.items())
    tokenizer.chat_template = "".join(lines) + tokenizer.chat_template


def render(tokenizer: Any, messages: list[dict[str, str]]) -> str:
    try:
        return str(tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))
    except Exception as error:  # a template may raise anything
        raise InputError(
            f"{tokenizer.name_or_path}: no usable chat template ({str(error)[:100]}); "
            "choose an instruction-tuned model, or train with --chat_template_path terse"
        ) from None


def _before_reply(tokenizer: Any, messages: list[dict[str, str]]) -> str:
    try:
        return render(tokenizer, messages).partition(REPLY)[0]
    except InputError:
        return ""  # a recipe may yet replace the template, and otherwise ChatTokens raises this


# The ids of replies that would encode differently from their text, by the hash of their context and that text.
Sampled = dict[tuple[int, str], list[int]]


class ChatTokens:
    """Takes the text around messages from the chat template once, and never renders a history again.

    Rendering again would let a template rewrite earlier turns (Qwen3's drops their thinking), and encoding again
    would replace the ids that a model sampled.
    """

    def __init__(self, tokenizer: Any, stop_ids: Iterable[int] = ()) -> None:
        self.tokenizer = tokenizer
        self._control = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._opening = render(tokenizer, CHAT[:2])
        _, _, self._turn = render(tokenizer, CHAT).partition(REPLY)
        closing = self._encode(self._turn.partition(NEXT)[0])
        if FIRST not in self._opening or NEXT not in self._turn or not closing:
            raise InputError(f"{tokenizer.name_or_path}: its chat template does not lay out a chat of several turns")
        # Some put white space before the token that ends a turn, and a reply must not end at its first line break.
        end = next((place for place, token in enumerate(closing) if tokenizer.decode([token]).strip()), 0)
        self.closing = closing[: end + 1] if tokenizer.decode([closing[end]]) in self._control else closing[:1]
        self.end_of_turn: int = self.closing[-1]
        self.stop_ids = {self.end_of_turn, tokenizer.eos_token_id, *stop_ids} - {None}

    def opening(self, instructions: str, observation: str) -> list[int]:
        return self._fill(self._opening.replace(SYSTEM, instructions), FIRST, observation)

    def after_reply(self, observation: str) -> list[int]:
        """What follows a reply's end-of-turn token, up to where the next reply starts."""
        return self._fill(self._turn, NEXT, observation)[len(self.closing) :]

    def reply(self, text: str) -> list[int]:
        return [*self._encode(text, as_text=True), *self.closing]

    def closed(self, reply: list[int]) -> list[int]:
        """A reply that was cut off, or ended on another stop token, is closed as the template expects."""
        return reply if reply[-1] == self.end_of_turn else [*reply, self.end_of_turn]

    def text_of(self, reply: list[int]) -> str:
        ids = reply[:-1] if reply and reply[-1] in self.stop_ids else reply
        return str(self.tokenizer.decode(ids, clean_up_tokenization_spaces=False))

    def context(self, messages: list[dict[str, str]], sampled: Sampled | None = None) -> list[int]:
        """The ids of a whole chat: a system message, then user and assistant in turn, ending with the user."""
        instructions, first, *rest = (message["content"] for message in messages)
        ids = self.opening(instructions, first)
        for reply, observation in zip(rest[::2], rest[1::2], strict=True):
            as_sampled = sampled.get((hash(tuple(ids)), reply)) if sampled else None
            ids += (as_sampled or self.reply(reply)) + self.after_reply(observation)
        return ids

    def _fill(self, frame: str, mark: str, content: str) -> list[int]:
        before, _, after = frame.partition(mark)
        if any(token in content for token in self._control):
            # Someone has typed a control token, such as <|im_end|>. It must stay text.
            return self._encode(before) + self._encode(content, as_text=True) + self._encode(after)
        return self._encode(before + content + after)

    def _encode(self, text: str, as_text: bool = False) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=as_text))
