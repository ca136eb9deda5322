"""Whatever takes a seat: baselines, the solver, a local model, a person."""
