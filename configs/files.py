"""Finds shipped files by name, and reads text and YAML as people save them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import chardet
import yaml

from haggler.configs.errors import InputError

SHIPPED = Path(__file__).parent
MAX_CONFIG_BYTES = 2**20
MAX_CONFIG_DEPTH = 20
MAX_CONFIG_VALUES = 2**20  # once anchors are expanded
CONFIG_FORMAT = 1
ConfigSource = str | Path | Mapping[str, Any]  # a shipped file's name, a YAML file, or its keys
# Short files give a detector too little to go on, so it chooses among what spreadsheets and editors write.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250", "mac-roman"]
ENCODINGS += ["cp1251", "cp1253", "cp932", "gb18030", "big5", "cp949"]
_TOO_DEEP = f"nested deeper than {MAX_CONFIG_DEPTH} levels"
# Spaces from a web page, where YAML needs plain ones. Those between the words of a text are left alone.
_LAYOUT_SPACES = re.compile(r"(?m)^[^\S\r\n]+|(?<=[-:,\[{])[^\S\r\n]+|(?<![^\S\r\n])[^\S\r\n]+(?=[\r#\]}]|$)")


def locate(folder: str, name: str | Path) -> Path:
    """The shipped file in `folder` with that bare name, or else the user's file at that path."""
    shipped = {path.stem: path for path in sorted((SHIPPED / folder).iterdir())}
    if str(name) in shipped:
        return shipped[str(name)]
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(f"{name}: no such file, and not one of the shipped {folder} ({', '.join(shipped)})")
    return path


def read_text(path: Path, max_bytes: int) -> str:
    return decode(read_bytes(path, max_bytes), path)[0]


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB")
    return data


def decode(data: bytes, path: Path) -> tuple[str, list[str]]:
    """A file's text, and a note if its encoding is a guess."""
    encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InputError(f"{path}: not a text file; save it as UTF-8 text") from None
    # NULs pad a fixed-width export, and the last mark ends a DOS file.
    text = text.replace("\0", "").lstrip("\ufeff").removesuffix("\x1a")
    if text.isascii() or encoding.lower().startswith("utf"):
        return text, []
    return text, [f"Guessed that the text is in {encoding}; if names look wrong, save it as UTF-8."]


def without_fence(text: str) -> str:
    """Drops the backticks around text copied from Markdown. Lines keep their numbers."""
    return re.sub(r"(?m)^```\w*[ \r]*$", "", text) if text.lstrip().startswith("```") else text


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would silently keep the last, and runaway nesting or anchors."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.depth = 0
        self.extents: dict[yaml.Node, tuple[int, int]] = {}  # values and levels, with anchors expanded

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        self.depth += 1
        if self.depth > MAX_CONFIG_DEPTH:
            raise yaml.MarkedYAMLError(problem=_TOO_DEEP, problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        if node not in self.extents:
            _as_meant(node)
            self._measure(node)
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is set twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return node

    def _measure(self, node: yaml.Node) -> None:
        children = [] if isinstance(node, yaml.ScalarNode) else node.value
        children = [child for pair in children for child in pair] if isinstance(node, yaml.MappingNode) else children
        # A node that is still open has no end mark, so an alias of it is inside it.
        if node.end_mark is None:
            raise yaml.MarkedYAMLError(problem="an anchor is used inside itself", problem_mark=node.start_mark)
        values = 1 + sum(self.extents[child][0] for child in children)
        levels = 1 + max((self.extents[child][1] for child in children), default=0)
        if values > MAX_CONFIG_VALUES or levels > MAX_CONFIG_DEPTH:
            problem = _TOO_DEEP if levels > MAX_CONFIG_DEPTH else f"anchors expand past {MAX_CONFIG_VALUES:,} values"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        self.extents[node] = values, levels


def _as_meant(node: yaml.Node) -> None:
    """YAML 1.1 reads 010 as 8 and 1:30 as 90, takes 1e3 for text, and keeps the curly quotes of a word processor."""
    if not isinstance(node, yaml.ScalarNode) or node.style:
        return
    if quoted := re.fullmatch(
        "[\u201c\u201d\u201e]([^\u201c\u201d]*)[\u201c\u201d]|[\u2018\u2019](.*)\u2019", node.value
    ):
        node.value = quoted[quoted.lastindex or 0]
    elif node.tag.endswith((":int", ":float")) and re.fullmatch(r"[-+]?0[0-9]+|.*:.*", node.value):
        node.tag = "tag:yaml.org,2002:str"
    elif re.fullmatch(r"[0-9](\.[0-9]+)?[eE][0-9]", node.value):
        node.tag = "tag:yaml.org,2002:float"  # as text, 1e3 would do for a rate but not for a count


def parse_yaml(text: str, source: str | Path) -> Any:
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cramped = re.search(r"(?m)^ *(\w+:)[^\s/]", text)
        hint = f"; put a space after {cramped[1]!r}" if cramped else ""
        raise InputError(f"{source}{line}: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source}: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise InputError(f"{source}: a line of --- splits it into {len(documents)} documents; delete that line")
    return documents[0] if documents else None


def read_config(path: Path) -> dict[str, Any]:
    """The keys of a market file or a recipe. The optional `format` key is checked and taken off."""
    text = without_fence(read_text(path, MAX_CONFIG_BYTES)).expandtabs(2).replace("\u200b", "")
    values = parse_yaml(_LAYOUT_SPACES.sub(lambda spaces: " " * len(spaces[0]), text), path)
    if values is None:
        return {}
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value', with a space after the colon")
    return _without_format(values, path)


def load_config(folder: str, source: ConfigSource) -> tuple[dict[str, Any], Path]:
    """The keys of a shipped file in `folder`, a user's file or a dict, and the place to name in an error."""
    if isinstance(source, Mapping):
        place = Path(folder.removesuffix("s"))
        return _without_format(source, place), place
    path = locate(folder, source)
    return read_config(path), path


def _without_format(values: Mapping[Any, Any], place: Path) -> dict[str, Any]:
    if (version := values.get("format", CONFIG_FORMAT)) != CONFIG_FORMAT:
        raise InputError(f"{place}: format {version!r} is unknown; this release reads format {CONFIG_FORMAT}")
    return {str(key): value for key, value in values.items() if key != "format"}
