"""Users' own rewards, players and games, named as `py:FILE.py:NAME` or `py:MODULE:NAME`.

Only `load` runs code, and it is called only for a name that the user gave in a flag, a call or a file of their own.
A name in a record or an adapter goes to `loaded`, which runs nothing.
"""

import hashlib
import inspect
import itertools
import os
import re
import sys
import sysconfig
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module, invalidate_caches, machinery
from pathlib import Path
from types import ModuleType
from typing import Any

from haggler.configs.errors import InputError, suggest

PREFIX = "py:"
_objects: dict[str, Any] = {}  # by name, without the prefix
_digests: dict[str, str] = {}  # of each one's source when it was loaded, by the same names
_passed: set[str] = set()  # the names that `register` gave out
_files: dict[Path, tuple[str, ModuleType]] = {}  # the hash that each file had when it was run, and its module


def is_code(name: str) -> bool:
    """Whether a name stands for a user's code. The prefix may be left off where a dot shows a file or a module."""
    return name.startswith(PREFIX) or bool(re.fullmatch(r"[^:]+\.\w+:\w+", name))


def load(name: str) -> Any:
    """The object of that name, from its file or module."""
    key = name.removeprefix(PREFIX)
    if key not in _passed:
        source, _, attribute = key.rpartition(":")
        if not (source and attribute.isidentifier()):
            raise InputError(f"{name}: expected {PREFIX}FILE.py:NAME or {PREFIX}MODULE:NAME")
        module = import_source(source)
        if not hasattr(module, attribute):
            raise InputError(f"{source} defines no {attribute!r}{suggest(attribute, vars(module))}")
        _objects[key], _digests[key] = getattr(module, attribute), _module_digest(module)
    return _objects[key]


def is_loaded(name: str) -> bool:
    return name.removeprefix(PREFIX) in _objects


def loaded(name: str) -> Any:
    """An object that the user has already asked for."""
    if not is_loaded(name):
        raise InputError(
            f"{name!r} is code, which runs only if you name it yourself: in a market file of your own, with --market"
        )
    return _objects[name.removeprefix(PREFIX)]


def import_source(source: str) -> ModuleType:
    """A module, or a Python file, which runs again only once it has been edited. It can import its neighbours."""
    if not source.endswith(".py"):
        _add_to_path(Path.cwd())
        with blamed_on(source):
            return import_module(source)
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{source}: no such Python file")
    text = path.read_bytes()
    # A second copy of a file that the program has imported would define second copies of its classes.
    for module in list(sys.modules.values()):
        if isinstance(module, ModuleType) and vars(module).get("__file__") == str(path):
            _files.setdefault(path, (_digest(text), module))
    if path not in _files or _files[path][0] != _digest(text):
        _files[path] = _digest(text), _run(source, path, text)
    return _files[path][1]


def name_of(thing: Any) -> str:
    """The name of a function or a class, or of an object's class."""
    defined, file = _definition(thing), _file_of(thing)
    # A script, or a file that `import_source` ran, cannot be imported by its module's name.
    by_file = file and not defined.__module__.endswith((file.stem, file.parent.name))
    return f"{PREFIX}{file.name if file and by_file else defined.__module__}:{defined.__name__.strip('<>')}"


def register(thing: Any) -> str:
    """Names an object that the user passed in Python, so that it serves wherever a name does."""
    first = name_of(thing).removeprefix(PREFIX)
    candidates = itertools.chain([first], (f"{first}_{number}" for number in itertools.count(2)))
    key = next(key for key in candidates if _same(_objects.setdefault(key, thing), thing))
    _passed.add(key)
    _digests[key] = uuid.uuid4().hex  # no file shows what an object holds, so its stored games are never reused
    return PREFIX + key


def source_digest(name: str) -> str:
    """A hash of a loaded object's source, which changes when it may play differently."""
    loaded(name)
    return _digests[name.removeprefix(PREFIX)]


def source_file(name: str) -> Path | None:
    """The file that a loaded object was named in. None for one that was passed in Python."""
    source = name.removeprefix(PREFIX).rpartition(":")[0]
    file = source if source.endswith(".py") else getattr(sys.modules.get(source), "__file__", None)
    return Path(file).expanduser() if file and name.removeprefix(PREFIX) not in _passed else None


def class_digest(kind: type) -> str:
    """A hash of the files that define a class and its bases. It is empty for a class of Haggler's own."""
    modules = [sys.modules.get(base.__module__) for base in kind.__mro__ if _is_users_class(base)]
    # A class with no file, as in a notebook, is known only for as long as it lives.
    return "".join((module and _module_digest(module)) or f"{os.getpid()} {id(kind)}" for module in modules)


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Turns an exception in a user's code into one line, which names the place in that code."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__
    except Exception as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        theirs = [f"{Path(file).name}, line {line}: " for file, line in places if is_users(file)]
        cause = error.msg if isinstance(error, SyntaxError) else " ".join(str(error).split())
        raise InputError(f"{name}: {theirs[-1] if theirs else ''}{type(error).__name__}: {cause}") from error


def _same(first: Any, second: Any) -> bool:
    """Each look-up of a method makes a new object."""
    return first is second or (inspect.ismethod(first) and first == second)


def is_users(file: str) -> bool:
    """Whether a file exists, and is neither Haggler's nor a library's."""
    if not Path(file).is_file():
        return False
    ours = (folder for folder in Path(__file__).resolve().parents[1].iterdir() if (folder / "py.typed").exists())
    libraries = (Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib"))
    return not any(map(Path(file).resolve().is_relative_to, (*ours, *libraries)))


def _is_users_class(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in ("haggler", "pydantic", "typing", "abc", "builtins")


def _run(source: str, path: Path, text: bytes) -> ModuleType:
    """Runs a file under the name that `import` would give it, if it has one, so that both share one module."""
    _add_to_path(path.parent)
    invalidate_caches()
    found = machinery.PathFinder.find_spec(path.stem)
    taken = path.stem in sys.modules and vars(sys.modules[path.stem]).get("__file__") != str(path)
    importable = found and found.origin == str(path) and not taken
    module = ModuleType(path.stem if importable else f"_{_digest(str(path).encode())[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    try:
        with blamed_on(source):
            exec(compile(text, path, "exec"), vars(module))
    except InputError:
        del sys.modules[module.__name__]
        raise
    return module


def _module_digest(module: ModuleType) -> str:
    """The hash that a module's file had when it was first seen, since that is the code which runs."""
    if not (file := vars(module).get("__file__")) or not (path := Path(file).resolve()).is_file():
        return ""
    return _files.setdefault(path, (_digest(path.read_bytes()), module))[0]


def _definition(thing: Any) -> Any:
    thing = thing.func if isinstance(thing, partial) else thing
    return thing if inspect.isclass(thing) or inspect.isroutine(thing) else type(thing)


def _file_of(thing: Any) -> Path | None:
    file = getattr(sys.modules.get(_definition(thing).__module__), "__file__", None)
    return Path(file) if file else None


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
