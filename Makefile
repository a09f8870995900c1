# Each target sets up what it needs, starting from Python 3.11 or newer and make.

PYTHON ?= $(shell python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo python3 || echo python3.11)
VENV ?= .venv
BIN := $(VENV)/bin
LOCK := requirements.lock
INSTALL := $(BIN)/python -m pip install --quiet --constraint $(LOCK)
INSTALL_QUAVER := $(INSTALL) --build-constraint $(LOCK) --editable
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
COMPILE := $(BIN)/python -m compileall -q dsp models quaver streamer

MICROPHONE_PACKAGES := libportaudio2
VIRTUAL_MIC_PACKAGES := $(MICROPHONE_PACKAGES) libasound2-plugins pulseaudio pulseaudio-utils
TEST_PACKAGES := $(VIRTUAL_MIC_PACKAGES) chromium ffmpeg libsox-fmt-base mosquitto nginx-light \
	openssl sox tmux

# Raspberry Pi OS ships this Python. uv finds or fetches it, unless micromamba is at hand.
NODE_PYTHON_VERSION := 3.13
NODE_PYTHON := $(if $(shell command -v micromamba),$(abspath $(VENV))/node/bin/python,$(NODE_PYTHON_VERSION))

QUICK_TESTS := tests/test_packaging.py tests/fixed tests/docs/test_pages.py \
	$(addprefix tests/dsp/test_,decoder.py features.py pitch.py segmenter.py) \
	$(addprefix tests/models/test_,analyzer.py baseline.py bundle.py fusion.py heads.py tables.py) \
	$(addprefix tests/streamer/,analysis monitor log/test_damage.py log/test_released.py \
		outputs/test_notify.py subscriber/test_newer_nodes.py web/test_shift.py web/test_tiles.py) \
	$(addprefix tests/streamer/test_,events.py hours.py ring.py rows.py settings.py)

.PHONY: help demo install quick test lint check-install lock networks benchmark

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 20

demo: $(VENV)/.core ## Run the whole chain on a synthetic recording
	$(BIN)/quaver demo $(ARGS)

install: $(VENV)/.all ## Install every feature in .venv, and PortAudio for microphones
	@tools/debian-packages $(MICROPHONE_PACKAGES)
	@echo "Ready. Put quaver on your PATH with: . $(BIN)/activate"

quick: $(VENV)/.dev ## Run a minute of tests that need no system package and no model hub
	HF_HUB_OFFLINE=1 $(PYTEST) $(QUICK_TESTS) $(ARGS)

test: $(VENV)/.dev ## Run all the tests; ARGS go to pytest
	@tools/debian-packages $(TEST_PACKAGES)
	$(PYTEST) $(ARGS)

lint: $(VENV)/.dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: $(VENV)/.dev $(filter /%,$(NODE_PYTHON)) ## Install as users do, and run the result
	@tools/debian-packages git $(VIRTUAL_MIC_PACKAGES)
	$(BIN)/uv pip compile pyproject.toml --quiet --extra all --constraint $(LOCK) --only-binary :all: \
		--python-platform aarch64-manylinux_2_36 --python-version $(NODE_PYTHON_VERSION) >/dev/null
	export PATH="$(abspath $(BIN)):$$PATH"; tools/check-install pip wheel & \
		tools/check-install uv git $(NODE_PYTHON); status=$$?; wait $$! && exit $$status

lock: $(VENV)/.dev ## Pin what pyproject.toml asks for; ARGS=--upgrade takes the newest
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --extra all \
		--group dev --group build --no-annotate --custom-compile-command "make lock" \
		--output-file $(LOCK) $(ARGS)

networks: $(VENV)/.networks ## Add torch, which trains the networks and runs their twins in the tests

benchmark: $(VENV)/.peers ## Measure speed and pitch errors beside the peers; ARGS=--help for more
	@tools/debian-packages $(VIRTUAL_MIC_PACKAGES)
	$(BIN)/python -m benchmarks.peers $(ARGS)

$(VENV)/.pip:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || tools/debian-packages $(notdir $(PYTHON))-venv
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) pip
	@touch $@

$(VENV)/.core: pyproject.toml $(LOCK) | $(VENV)/.pip
	$(INSTALL_QUAVER) .
	@$(COMPILE)
	@touch $@

$(VENV)/.all: pyproject.toml $(LOCK) | $(VENV)/.pip
	$(INSTALL_QUAVER) '.[all]'
	@$(COMPILE)
	@touch $(VENV)/.core $@

$(VENV)/.dev: pyproject.toml $(LOCK) | $(VENV)/.pip
	$(INSTALL_QUAVER) '.[all]' --group dev
	@$(COMPILE)
	@touch $(VENV)/.core $(VENV)/.all $@

$(VENV)/.peers: $(VENV)/.dev
	@tools/debian-packages gcc libc6-dev python3-dev  # pysptk has no wheels
	$(INSTALL) --editable '.[peers]'
	@touch $@

$(VENV)/.networks: $(VENV)/.dev
	$(INSTALL_QUAVER) '.[networks]'
	@touch $@

%/node/bin/python: | $(VENV)/.pip
	micromamba create --quiet --yes --prefix $*/node --channel conda-forge python=$(NODE_PYTHON_VERSION)
