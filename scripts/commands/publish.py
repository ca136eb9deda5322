"""`haggler publish`."""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haggler.agents.manifest import is_path
from haggler.agents.roster import require_training_extra
from haggler.configs.errors import InputError


def publish_command(
    run: Annotated[Path, Argument(help="A finished run's folder, or its adapter/.")],
    repo: Annotated[str, Option(help="Its name on the Hub, such as my-team/seller.")],
    public: Annotated[bool, Option("--public", help="Let anyone see it. Otherwise it is private.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Write the files to --out, and upload nothing.")] = False,
    out: Annotated[Path | None, Option(help="A new folder that keeps the files.")] = None,
    evaluation: Annotated[
        Path | None, Option("--eval", help="The evaluation for the model card. By default, RUN/eval if it is there.")
    ] = None,
    base_model: Annotated[
        str | None, Option(help="The base model's name on the Hub, if it was trained from a folder.")
    ] = None,
    audit: Annotated[
        Path | None, Option(help="The audit for the model card. By default, RUN/audit or the evaluation's.")
    ] = None,
    licence: Annotated[
        str | None,
        Option("--license", help="The Hub's id of a licence that the base model's allows, such as apache-2.0."),
    ] = None,
    merged: Annotated[
        bool | None,
        Option(help="Add the whole model with the adapter in it, for vLLM. By default, after training in bfloat16."),
    ] = None,
) -> None:
    """Put an adapter on the Hub, with its market and a model card. Costs, games and keys stay here."""
    require_training_extra("Publishing")
    from haggler.train.publish import full_name, pack, upload

    if dry_run and not out:
        raise InputError("--dry-run needs --out, the folder to write")
    repo = repo if dry_run else full_name(repo)
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        if is_path(base := pack(run, repo, folder, evaluation, base_model, audit, licence, merged)):
            problem = f"the base model is the folder {base}, which others cannot load; name it with --base-model"
            if public and not dry_run:
                raise InputError(problem)
            print(f"warning: {problem}, or that path stays in adapter_config.json", file=sys.stderr)
        print(f"Files: {', '.join(sorted(file.name for file in folder.iterdir()))}")
        if dry_run:
            print(f"Written to {folder}. Nothing was uploaded.")
        else:
            print(f"Published, {'for anyone' if public else 'privately'}: {upload(folder, repo, public)}")
