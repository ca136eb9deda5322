"""The `haggler` command. Heavy imports wait inside the commands that need them."""

import io
import sys
from enum import StrEnum
from importlib import import_module

import typer

from haggler.agents.roster import require_training_extra
from haggler.configs.errors import plain_errors
from haggler.scripts.commands.audit import audit_command
from haggler.scripts.commands.catalog import catalog_command
from haggler.scripts.commands.evaluate import eval_command, report_command
from haggler.scripts.commands.fit import fit_command
from haggler.scripts.commands.play import play_command
from haggler.scripts.commands.publish import publish_command
from haggler.scripts.commands.serve import serve_command
from haggler.scripts.commands.solve import solve_command

app = typer.Typer(
    help="Train language models to negotiate, and measure them against the exact optimum.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Trainer(StrEnum):
    grpo = "grpo"
    ppo = "ppo"
    sft = "sft"
    qnet = "qnet"


app.command("audit")(audit_command)
app.command("catalog")(catalog_command)
app.command("eval")(eval_command)
app.command("fit")(fit_command)
app.command("publish")(publish_command)
app.command("report")(report_command)
app.command("serve")(serve_command)
app.command("solve")(solve_command)
app.command("play")(play_command)


@app.command(
    "train", context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)
def train_command(context: typer.Context, trainer: Trainer) -> None:
    """Train an adapter (grpo, ppo, sft) or a value network (qnet). `haggler train grpo --help` lists the keys."""
    require_training_extra("Training")
    import_module(f"haggler.train.{trainer}").main(context.args)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a title may hold what the terminal cannot show
    with plain_errors():
        app()
