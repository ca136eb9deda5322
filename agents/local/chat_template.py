"""Makes a model's own chat template show it the rules, and ask it for a reply and nothing before that.

The changes are written into the template, so an adapter carries them to any program that loads its tokenizer.
"""

from collections.abc import Mapping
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
