PYTHON ?= python3
BIN := .venv/bin
LAUNCH := $(BIN)/accelerate launch --num_processes 1 --num_machines 1 --mixed_precision no --dynamo_backend no

# The demo's settings, as in: make demo CATALOG=shop.csv RUN=runs/shop
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct
CATALOG ?= demo
SEED ?= 0
RUN ?= runs/demo
TRAIN := --catalog "$(CATALOG)" --seed $(SEED) --resume_from_checkpoint

.PHONY: setup demo test bench

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[train,dev]"
	touch $@

# Each stage picks up where it stopped, so after Ctrl-C run this again.
demo: setup
	$(LAUNCH) train/sft.py $(TRAIN) --config demo-warm-start --model_name_or_path "$(MODEL)" --output_dir "$(RUN)/warm-start"
	$(LAUNCH) train/grpo.py $(TRAIN) --config demo --model_name_or_path "$(RUN)/warm-start/adapter" --output_dir "$(RUN)"
	$(BIN)/haggler eval "hf:$(RUN)/adapter" "hf:$(MODEL)" fixed:100 best-fixed schedule optimal \
		--catalog "$(CATALOG)" --episodes 500 --out "$(RUN)/eval" --overwrite

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# Needs the demo's adapter.
bench: setup
	$(BIN)/python -m haggler.scripts.bench_core
	$(BIN)/python -m haggler.scripts.bench_eval
	$(BIN)/python -m haggler.scripts.bench_training --model_name_or_path "$(RUN)/adapter"
