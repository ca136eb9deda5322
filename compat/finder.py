"""Makes the import paths of earlier releases work, from the table in `moved.py`."""

import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any

from haggler.compat.moved import MOVED, RENAMED

PREFIX = "haggler."


class _Forwarding(ModuleType):
    """An old module whose names now live in others. It imports them on first use, which avoids import cycles."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [*{name for home in self._homes() for name in vars(home) if name[0] != "_"}, *self._renamed()]
        if found := self._find(name):
            return getattr(*found)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        """Patching an old name reaches the code that reads it. The import system's own assignments stay here."""
        if not isinstance(value, ModuleType) and (found := self._find(name)):
            vars(self).setdefault("_originals", {}).setdefault(name, getattr(*found))
            setattr(*found, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """`mock.patch` and pytest undo a patch by deleting it, for a name that was not in the module's own dict."""
        if name in (originals := vars(self).get("_originals", {})) and (found := self._find(name)):
            setattr(*found, originals.pop(name))
        else:
            super().__delattr__(name)

    def _find(self, name: str) -> tuple[ModuleType, str] | None:
        # `from package import submodule` asks for the attribute first, perhaps while a home is being imported.
        if name.startswith("__") or self._has_submodule(name):
            return None
        name = self._renamed().get(name, name)
        homes = [home for home in self._homes() if name in vars(home)]
        # One that defines the name comes before one that imports it, perhaps with another meaning.
        homes.sort(key=lambda home: getattr(vars(home)[name], "__module__", None) != home.__name__)
        return (homes[0], name) if homes else None

    def _has_submodule(self, name: str) -> bool:
        return "__path__" in vars(self) and find_spec(f"{self.__name__}.{name}") is not None

    def _homes(self) -> Iterator[ModuleType]:
        return (import_module(PREFIX + home) for home in MOVED[self.__name__.removeprefix(PREFIX)].split())

    def _renamed(self) -> dict[str, str]:
        return RENAMED.get(self.__name__.removeprefix(PREFIX), {})


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        moved = name.startswith(PREFIX) and name.removeprefix(PREFIX) in MOVED
        return ModuleSpec(name, self) if moved else None

    def exec_module(self, module: ModuleType) -> None:
        """A module that moved whole is the very same object under both names."""
        old = module.__name__.removeprefix(PREFIX)
        first, *others = MOVED[old].split()
        if others or old in RENAMED:
            forward(module.__name__)
        else:
            sys.modules[module.__name__] = import_module(PREFIX + first)

    def get_code(self, name: str) -> CodeType:
        """For `python -m`."""
        home = PREFIX + MOVED[name.removeprefix(PREFIX)].split()[0]
        return compile(f"import runpy; runpy.run_module({home!r}, run_name='__main__', alter_sys=True)", name, "exec")


def forward(name: str) -> None:
    """Gives a module the names that the table lists for it. A package that was once a module calls this."""
    sys.modules[name].__class__ = _Forwarding


# Last in line, so that it is asked only for modules that do not exist.
sys.meta_path.append(_Finder())
