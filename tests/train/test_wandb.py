from training import train


def test_a_resumed_run_is_one_run_in_our_project_with_our_keys(tiny_model, tmp_path, monkeypatch):
    import wandb

    for name in ("WANDB_PROJECT", "WANDB_RUN_ID", "WANDB_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_DIR", str(tmp_path))
    seen, close = [], wandb.Run.__exit__

    def noting(run, *error):
        seen.append((run.id, run.project, run.config["market"], run.config["save_steps"]))
        return close(run, *error)

    monkeypatch.setattr(wandb.Run, "__exit__", noting)
    keys = {"report_to": "wandb", "save_steps": 2, "market": "bands"}
    try:
        train("grpo", tiny_model, tmp_path / "first", max_steps=2, **keys)
        train("grpo", tiny_model, tmp_path / "first", max_steps=4, resume_from_checkpoint="true", **keys)
        train("grpo", tiny_model, tmp_path / "second", max_steps=2, **keys)
    finally:
        wandb.teardown()
    first, second = ((tmp_path / run / "wandb-id.txt").read_text().strip() for run in ("first", "second"))
    assert first != second
    assert seen == [(run_id, "haggler", "bands", 2) for run_id in (first, first, second)]
