"""A value network, from simulated rewards: haggler train qnet [--config FILE] [--KEY VALUE ...]"""

import sys
from pathlib import Path

from haggler.agents.qnet.network import MANIFEST_NAME
from haggler.configs.errors import InputError
from haggler.configs.saving import sole_use_of
from haggler.train.config import check_command_line, launch, layered_settings, parse_flags
from haggler.train.recipe import Keys, QnetRecipe, catalog_of, mix_of


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the network's folder."""
    recipe, _ = layered_settings(["qnet"], parse_flags(argv)).split(QnetRecipe)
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


if __name__ == "__main__":
    check_command_line(QnetRecipe, sys.argv[1:])
    launch(train, sys.argv[1:])
