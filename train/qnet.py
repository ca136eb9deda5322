"""A value network, from simulated rewards: haggler train qnet [--config FILE] [--KEY VALUE ...]"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from haggler.agents.qnet.network import MANIFEST_NAME
from haggler.configs.errors import InputError
from haggler.configs.saving import sole_use_of
from haggler.train.prepare.games import catalog_of, mix_of
from haggler.train.prepare.launch import launch
from haggler.train.prepare.recipe import Keys, QnetRecipe
from haggler.train.prepare.settings import layered_settings, parse_flags


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the network's folder."""
    flags = dict(argv) if isinstance(argv, Mapping) else parse_flags(argv)
    recipe, _ = layered_settings(["qnet"], flags).split(QnetRecipe)
    folder, mix = Path(recipe.output_dir), mix_of(recipe)
    catalog = catalog_of(recipe, mix)
    with sole_use_of(folder, "training"):
        if (folder / MANIFEST_NAME).exists() and not recipe.resume_from_checkpoint:
            advice = "add --resume_from_checkpoint, or choose another --output_dir"
            raise InputError(f"{folder} already holds a run; {advice}")
        from haggler.train.critic.training import train_network

        train_network(recipe, mix, catalog, extend=True)
    print(f"The network plays as qnet:{folder}", file=sys.stderr)
    return folder


def main(argv: Sequence[str]) -> None:
    launch(train, QnetRecipe, argv)


if __name__ == "__main__":
    main(sys.argv[1:])
