"""`haggler sweep`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from haggler.agents.api.spending import Stopped
from haggler.agents.roster import require_training_extra
from haggler.scripts.commands.evaluate import STOPPED_STATUS, DetailsOption, print_summary
from haggler.scripts.commands.options import OverwriteOption


def sweep_command(
    context: Context,
    sweep: Annotated[str, Argument(help="paper, paper-cpu, grades, or a YAML file of methods and seeds.")],
    out: Annotated[Path, Option(help="The folder for the runs, the report and the figures.")],
    launcher: Annotated[str, Option(help='Starts each run, as in "accelerate launch --num_processes 4".')] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Check the file, and list the runs still to train.")] = False,
    overwrite: OverwriteOption = False,
    details: DetailsOption = False,
) -> None:
    """Train each method with each seed, and compare them. Run it again to resume.

    Any other flag is a recipe's key, such as --catalog, and goes to every run.
    """
    require_training_extra("A sweep")
    from haggler.scripts.sweep import Sweep
    from haggler.train.config import parse_flags

    planned = Sweep(sweep, out, parse_flags(context.args))
    if dry_run:
        jobs = planned.to_train()
        print(f"{len(jobs)} of {len(planned.jobs)} runs are still to train.")
        for job in jobs:
            print(f"{job.trainer}: {out / job.place}")
        return
    try:
        summary = planned.run(shlex.split(launcher), overwrite)
        print_summary(summary, out, details)
        print(f"Figures: {out / 'figures'}")
        stopped = summary.get("stopped")
    except Stopped as reason:
        stopped = str(reason)
    if stopped:
        print(f"Stopped early: {stopped}. Run it again to go on.", file=sys.stderr)
        raise Exit(STOPPED_STATUS)
