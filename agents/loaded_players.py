"""Players that take turns to play. A local model stays loaded for as long as memory has room."""

import gc
from collections.abc import Container
from pathlib import Path

from haggler.agents.roster import Entrant, Makers, Roster, is_api, model_source
from haggler.configs.errors import InputError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class LoadedPlayers:
    def __init__(self, makers: Makers, roster: Roster) -> None:
        self.makers, self.roster = makers, roster
        self._models: dict[str, Entrant] = {}

    def get(self, names: list[str]) -> list[Entrant]:
        return [self._model(name, names) if model_source(name) else self._other(name) for name in names]

    def unload_all_but(self, names: Container[str]) -> None:
        if any(name not in names for name in self._models):
            self._models = {name: model for name, model in self._models.items() if name in names}
            gc.collect()

    def _other(self, name: str) -> Entrant:
        """An API client serves one match only, so each match gets a new one."""
        return (self.makers[name] if name in self.makers and not is_api(name) else self.roster.maker(name))()

    def _model(self, name: str, needed: list[str]) -> Entrant:
        if name not in self._models:
            # Cross-play needs room for two models, so where half of the memory is free, one more fits.
            while (idle := [other for other in self._models if other not in needed]) and free_share() < 0.5:
                del self._models[idle[-1]]
                gc.collect()
            try:
                self._models[name] = self.makers[name]()
            except InputError as error:
                if any(other in self._models for other in needed):
                    raise InputError(f"{error}. Cross-play loads two models at once; see --no-cross-play") from None
                raise
        return self._models[name]


def free_share() -> float:
    """The free share of the memory that models are loaded into."""
    import psutil
    import torch

    if torch.cuda.is_available():
        torch.cuda.empty_cache()
        free, total = torch.cuda.mem_get_info()
        return free / total
    memory, limit = psutil.virtual_memory(), CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    in_container = 1 - psutil.Process().memory_info().rss / int(limit) if limit.isdigit() else 1
    return float(min(memory.available / memory.total, in_container))
