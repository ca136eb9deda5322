"""Finds shipped files by name, and reads text and YAML as people save them."""

from pathlib import Path
from typing import Any

import yaml
from charset_normalizer import from_bytes

from haggler.configs.errors import InputError

SHIPPED = Path(__file__).parent
MAX_CONFIG_BYTES = 2**20
MAX_CONFIG_DEPTH = 20
CONFIG_FORMAT = 1
# Short files give a detector too little to go on, so it chooses among what spreadsheets and editors write.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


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
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = str(from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best() or "\0")
    if "\0" in text:
        raise InputError(f"{path}: not a text file; save it as UTF-8 text")
    return text


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would silently keep the last, and runaway nesting."""

    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        self.depth += 1
        if self.depth > MAX_CONFIG_DEPTH:
            raise yaml.MarkedYAMLError(
                problem=f"nested deeper than {MAX_CONFIG_DEPTH} levels",
                problem_mark=self.get_mark(),
            )
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is set twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return node


def parse_yaml(text: str, source: str | Path) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source}: {str(error).splitlines()[0]}") from None


def read_config(path: Path) -> dict[str, Any]:
    """The keys of a market file or a recipe. The optional `format` key is checked and taken off."""
    values = parse_yaml(read_text(path, MAX_CONFIG_BYTES).expandtabs(2), path)
    if values is None:
        return {}
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    if (version := values.pop("format", CONFIG_FORMAT)) != CONFIG_FORMAT:
        raise InputError(f"{path}: format {version!r} is unknown; this release reads format {CONFIG_FORMAT}")
    return {str(key): value for key, value in values.items()}
