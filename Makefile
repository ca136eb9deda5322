PYTHON ?= python3
BIN := .venv/bin
LAUNCH := $(BIN)/accelerate launch --quiet --num_processes 1 --num_machines 1 --mixed_precision no --dynamo_backend no

# The demo's settings, as in: make demo CATALOG=shop.csv RUN=runs/shop
# A MODEL that you name is trained whole, with no time limit. FLAGS go to the decider's trainer.
MODEL ?=
FLAGS ?=
SPEAKER_FLAGS ?=
CATALOG ?= demo
SEED ?= 0
RUN ?= runs/demo
EPISODES ?= 100
QUICK_TESTS := tests/configs tests/rewards tests/envs tests/eval/stats tests/project/test_layout.py
TRAIN := --catalog "$(CATALOG)" --seed $(SEED) --resume_from_checkpoint $(FLAGS)
WITH_MODEL := $(if $(MODEL),--model_name_or_path "$(MODEL)")
HALF_THE_CORES = --cpu_threads $(shell expr \( $$(nproc 2>/dev/null || sysctl -n hw.ncpu) + 1 \) / 2)
# The critic learns a wider mix than the model has time for, unless you name a market for both.
CRITIC_MARKET := $(if $(findstring --market,$(FLAGS)),,--critic_config "{market: varied}")

.PHONY: setup demo demo-decider demo-speaker demo-solver test check lint pytest test-frameworks test-vllm test-gpu bench bench-gpu

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.exit(None if sys.version_info >= (3, 11) else 'Haggler needs Python 3.11 or later; name one, as in: make PYTHON=python3.12')"
	@$(PYTHON) -c "import platform as p; mac = p.mac_ver()[0]; exit('Training on a Mac needs Apple silicon and macOS 14; pip install . gives the rest.' if mac and (p.machine() != 'arm64' or int(mac.split('.')[0]) < 14) else None)"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[train,dev]"
	touch $@

# Each stage picks up where it stopped, so after Ctrl-C run this again.
demo: setup
	$(MAKE) --no-print-directory --jobs 2 demo-decider demo-speaker
	@echo
	@echo 'Haggle with your seller, in words:  $(BIN)/haggler play --against "$(RUN)"$(if $(filter demo,$(CATALOG)),, --catalog "$(CATALOG)")'

demo-decider: setup
	$(LAUNCH) train/grpo.py --config demo $(CRITIC_MARKET) $(HALF_THE_CORES) $(WITH_MODEL) $(TRAIN) --output_dir "$(RUN)"
	$(BIN)/haggler eval "trained=hf:$(RUN)/adapter" "critic=qnet:$(RUN)/critic" hindsight-fixed probe --no-restrict \
		--suite generalisation --catalog "$(CATALOG)" --episodes $(EPISODES) --out "$(RUN)/eval" --overwrite

# It writes to a log, since the decider's progress has the terminal.
demo-speaker: setup
	@mkdir -p "$(RUN)"
	$(LAUNCH) train/speaker.py --seed $(SEED) --resume_from_checkpoint $(HALF_THE_CORES) $(WITH_MODEL) $(SPEAKER_FLAGS) \
		--output_dir "$(RUN)/speaker" >> "$(RUN)/speaker.log" 2>&1 || { tail -n 5 "$(RUN)/speaker.log"; exit 1; }

# A seller for the default market alone, which the solver teaches.
demo-solver: RUN = runs/demo-solver
demo-solver: setup
	$(LAUNCH) train/sft.py $(TRAIN) --config demo-solver-warm-start $(WITH_MODEL) --output_dir "$(RUN)/warm-start"
	$(LAUNCH) train/grpo.py $(TRAIN) --config demo-solver --model_name_or_path "$(RUN)/warm-start/adapter" --output_dir "$(RUN)"
	$(BIN)/haggler eval "trained=hf:$(RUN)/adapter" "untrained=hf:$(or $(MODEL),HuggingFaceTB/SmolLM2-135M-Instruct)" fixed:100 best-fixed schedule optimal \
		--catalog "$(CATALOG)" --episodes 500 --out "$(RUN)/eval" --overwrite

# Side by side, as mypy alone would leave a core idle.
test: setup
	$(MAKE) --no-print-directory --jobs 2 lint pytest

# For everyday work: the rules, the solver, the statistics and the layout. No model, server or browser.
check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 --dist worksteal $(QUICK_TESTS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Three workers for two cores, as the tests of servers and pages spend much of their time waiting.
pytest: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal

# Each framework has an environment of its own, as they cannot share one.
test-frameworks:
	for name in openenv verifiers; do \
		$(PYTHON) -m venv .venv-$$name && .venv-$$name/bin/pip install --quiet --editable ".[$$name]" pytest hypothesis && \
		.venv-$$name/bin/python -c "import $$name" && .venv-$$name/bin/pytest tests/api/frameworks/test_$$name.py || exit; \
	done

# These three use the Python on the path if it has TRL, since a GPU machine often comes with its own torch.
HAS_TRL = $(shell $(PYTHON) -c "from importlib.util import find_spec; print('yes' if find_spec('trl') else '')")
ENV_PYTHON ?= $(if $(VIRTUAL_ENV)$(HAS_TRL),$(PYTHON),$(BIN)/python)
IN_ENV := PYTHONPATH="$(CURDIR)/.typing" "$(ENV_PYTHON)"
OWN_ENV := $(if $(filter $(BIN)/python,$(ENV_PYTHON)),setup)

test-vllm: $(OWN_ENV)
	@$(IN_ENV) -c "from importlib.util import find_spec; exit(0 if find_spec('vllm') else 'Activate an environment that has vLLM.')"
	$(IN_ENV) -m pip install --quiet --editable ".[train]" pytest hypothesis
	$(IN_ENV) -m pytest -s tests/agents/local/test_vllm.py

# One acceptance run, with no network: make test-gpu bench-gpu. It ends in $(RESULTS)/result.json.
RESULTS ?= runs/gpu

test-gpu: $(OWN_ENV)
	HAGGLER_GPU=1 HF_HUB_OFFLINE=1 $(IN_ENV) -m pytest tests/train/test_gpu.py --junitxml "$(RESULTS)/tests.xml"

bench-gpu: $(OWN_ENV)
	HF_HUB_OFFLINE=1 $(IN_ENV) -m haggler.scripts.bench.gpu "$(RESULTS)"

# Needs the demo's adapter.
bench: setup
	$(BIN)/python -m haggler.scripts.bench.core
	$(BIN)/python -m haggler.scripts.bench.evaluation
	$(BIN)/python -m haggler.scripts.bench.catalog
	$(BIN)/python -m haggler.scripts.bench.long_games
	$(BIN)/python -m haggler.scripts.bench.rollouts HuggingFaceTB/SmolLM2-135M-Instruct
	$(BIN)/python -m haggler.scripts.bench.brief
	$(BIN)/python -m haggler.scripts.bench.commitments
	$(BIN)/python -m haggler.scripts.bench.service "hf:$(RUN)/adapter"
	$(BIN)/python -m haggler.scripts.bench.training --model_name_or_path "$(RUN)/adapter"
