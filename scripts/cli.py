"""The `haggler` command. Heavy imports wait inside the commands that need them."""

import io
import sys
from enum import StrEnum
from importlib import import_module, metadata
from typing import Annotated

import typer

from haggler.agents.roster import require_training_extra
from haggler.configs.errors import plain_errors
from haggler.scripts.commands.audit import audit_command
from haggler.scripts.commands.brief import brief_command
from haggler.scripts.commands.catalog import catalog_command
from haggler.scripts.commands.evaluate import eval_command, report_command
from haggler.scripts.commands.exploit import exploit_command
from haggler.scripts.commands.fit import fit_command
from haggler.scripts.commands.play import play_command
from haggler.scripts.commands.publish import publish_command
from haggler.scripts.commands.serve import serve_command
from haggler.scripts.commands.solve import solve_command
from haggler.scripts.commands.sweep import sweep_command

app = typer.Typer(
    help="Train language models to negotiate, and measure them against the exact optimum.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Trainer(StrEnum):
    grpo = "grpo"
    ppo = "ppo"
    sft = "sft"
    qnet = "qnet"
    speaker = "speaker"


def _show_version(asked: bool) -> None:
    if asked:
        print(f"haggler {metadata.version('haggler')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None: ...


app.command("audit")(audit_command)
app.command("brief")(brief_command)
app.command("catalog")(catalog_command)
app.command("eval")(eval_command)
app.command("exploit")(exploit_command)
app.command("fit")(fit_command)
app.command("publish")(publish_command)
app.command("report")(report_command)
app.command("serve")(serve_command)
app.command("solve")(solve_command)
app.command("sweep", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(sweep_command)
app.command("play")(play_command)


# What follows the trainer's name is the trainer's to read, --help included.
@app.command("train", context_settings={"allow_extra_args": True, "allow_interspersed_args": False})
def train_command(context: typer.Context, trainer: Trainer) -> None:
    """Train an adapter (grpo, ppo, sft), a value network (qnet) or a speaker. Each lists its keys with --help."""
    require_training_extra("Training")
    from haggler.train.config import check_command_line, launch
    from haggler.train.recipe import RECIPES

    check_command_line(RECIPES[trainer], context.args)
    launch(import_module(f"haggler.train.{trainer}").train, context.args)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a title may hold what the terminal cannot show
    with plain_errors():
        app()
