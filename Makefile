# A thin front for CMake that also gets the dependencies. docs/building.md lists the targets.

CONDA ?= $(firstword $(foreach client,micromamba mamba conda,$(shell command -v $(client))))
DEPS ?= $(if $(CONDA),conda,apt)
BUILD ?= build
ENV_DIR ?= .env
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
SUITES ?=
DEVICE =

env := $(abspath $(ENV_DIR))
environment_file := environment.yml
ifeq ($(DEPS),conda)
python = $(env)/bin/python
in_env = PATH="$(env)/bin:$$PATH"
find_flags = -DCMAKE_PREFIX_PATH="$(env)" -DCMAKE_INSTALL_RPATH="$(env)/lib" \
	-DTENLODE_BUNDLE_FROM="$(env)"
else
python = $(if $(filter apt,$(DEPS)),/usr/bin/python3,python3)
endif

# $(call prepare,JOB,FLAGS) gets what JOB needs, and configures.
define prepare
@CONDA="$(CONDA)" tools/dependencies.sh $(DEPS) $(1) $(environment_file) "$(env)"
@cmake -S . -B "$(BUILD)" --log-level=WARNING --no-warn-unused-cli \
	-DCMAKE_INSTALL_PREFIX="$(abspath $(PREFIX))" -DPython_EXECUTABLE="$$(command -v "$(python)")" \
	-DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(find_flags) $(2) $(CMAKE_FLAGS)
endef
compile = @echo "Building in $(BUILD)"; MAKEFLAGS=-s cmake --build "$(BUILD)" --parallel $(JOBS)

.PHONY: all demo test test-mpi mpi-bench-programs bench install wheel package conda-package
.PHONY: minimal test-minimal fuzz lint coverage clean
.NOTPARALLEL:

all:
	$(call prepare,build)
	$(compile)

demo:
	$(call prepare,demo,-DTENLODE_BENCH=ON -DTENLODE_TESTS=OFF)
	$(compile) --target tenlode_cli libhdf5_minmax_ranges plain_read
	@$(in_env) "$(python)" bench/demo.py --build "$(BUILD)"

test:
	$(call prepare,test,-DTENLODE_TESTS=ON -DTENLODE_BENCH=OFF)
	$(compile)
	@$(in_env) JOBS=$(JOBS) tests/run.sh "$(BUILD)" "$(python)"

bench:
	$(call prepare,bench,-DTENLODE_BENCH=ON -DTENLODE_TESTS=OFF)
	$(compile)
ifeq ($(DEPS),conda)
	@CONDA="$(CONDA)" tools/dependencies.sh conda judges environment-judges.yml "$(env)-judges"
	@$(if $(filter mpi,$(or $(SUITES),mpi)),$(MAKE) --no-print-directory mpi-bench-programs)
endif
	@$(in_env) TENLODE_JUDGES_PYTHON="$(if $(filter conda,$(DEPS)),$(env)-judges/bin/python)" \
		TENLODE_MPI_BUILD="$(if $(filter conda,$(DEPS)),$(BUILD)-mpi-bench)" \
		"$(python)" bench/run.py --build "$(BUILD)" $(SUITES)

install: all
	@cmake --install "$(BUILD)"

test-mpi mpi-bench-programs: override DEPS = conda
test-mpi: override BUILD := $(BUILD)-mpi
test-mpi mpi-bench-programs: env := $(env)-mpi
test-mpi mpi-bench-programs: environment_file = environment-mpi.yml
test-mpi mpi-bench-programs: find_flags = -DCMAKE_PREFIX_PATH="$(env)" -DMPI_HOME="$(env)"
test-mpi mpi-bench-programs: export MPICH_CC = $(CC)
test-mpi mpi-bench-programs: export MPICH_FC = gfortran
test-mpi:
	$(call prepare,mpi,-DTENLODE_MPI=ON -DTENLODE_TESTS=ON -DTENLODE_FORTRAN=ON)
	$(compile) --target mpi_tests
	@CONDA="$(CONDA)" tools/dependencies.sh conda build environment.yml "$(abspath $(ENV_DIR))"
	@PATH="$(env)/bin:$$PATH" tests/mpi/run.sh "$(BUILD)" "$(abspath $(ENV_DIR))/bin/python"

mpi-bench-programs: override BUILD := $(BUILD)-mpi-bench
mpi-bench-programs:
	$(call prepare,mpi,-DTENLODE_MPI=ON -DTENLODE_BENCH=ON -DTENLODE_FORTRAN=OFF)
	$(compile) --target mpi_bench

package: override DEPS = apt
package: override BUILD := $(BUILD)-package
package: override PREFIX = /usr
package: find_flags =
package:
	$(call prepare,package,-DCMAKE_SKIP_INSTALL_RPATH=ON)
	$(compile) --target package

conda-package: env := $(env)-packaging
conda-package:
	@CONDA="$(CONDA)" tools/dependencies.sh conda build environment-packaging.yml "$(env)"
	@"$(env)/bin/rattler-build" build --recipe recipe --channel conda-forge --test skip \
		--package-format conda:3 --output-dir "$(BUILD)-conda"

wheel: override DEPS = conda
wheel: override BUILD := $(BUILD)-wheel
wheel:
	@CONDA="$(CONDA)" tools/dependencies.sh conda build $(environment_file) "$(env)"
	@rm -rf "$(BUILD)/bare" dist/tenlode-*.whl
	@CMAKE_PREFIX_PATH="$(env)" CMAKE_ARGS="$(CMAKE_FLAGS)" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
		"$(env)/bin/python" -m pip wheel --quiet --no-index --no-deps --no-build-isolation \
		--config-settings build-dir="$(BUILD)" --wheel-dir "$(BUILD)/bare" .
	@PATH="$(env)/bin:$$PATH" auditwheel repair --wheel-dir dist "$(BUILD)"/bare/*.whl

# DEVICE is armhf or arm64, or empty for this machine.
minimal test-minimal: override BUILD := $(BUILD)-$(or $(DEVICE),minimal)
minimal test-minimal: minimal_flags = -DTENLODE_MINIMAL=ON -DCMAKE_BUILD_TYPE=MinSizeRel
ifdef DEVICE
minimal test-minimal: find_flags = --toolchain cmake/toolchains/$(DEVICE).cmake \
	-DCMAKE_FIND_ROOT_PATH="$(abspath $(BUILD))/libraries"
endif

minimal:
	@$(if $(DEVICE),tools/device_libraries.sh $(DEVICE) "$(BUILD)/libraries")
	$(call prepare,$(or $(DEVICE),build),$(minimal_flags) -DTENLODE_TESTS=OFF)
	$(compile)
	@echo "The minimal library has $$(wc -c < "$(BUILD)/libtenlode-stripped.so") bytes, stripped."

test-minimal:
	@$(if $(DEVICE),tools/device_libraries.sh $(DEVICE) "$(BUILD)/libraries")
	$(call prepare,$(or $(DEVICE),minimal),$(minimal_flags) -DTENLODE_TESTS=ON)
	$(compile)
	@JOBS=$(JOBS) tests/minimal/run.sh "$(BUILD)" "$(python)"

FUZZ_SECONDS ?= 60
fuzz: override BUILD := $(BUILD)-fuzz
fuzz: fuzz_flags = -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
	-DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 \
	-DTENLODE_FUZZ=ON -DTENLODE_SANITIZE=address,undefined -DTENLODE_FORTRAN=OFF -DTENLODE_CLI=OFF
fuzz:
	$(call prepare,fuzz,$(fuzz_flags))
	$(compile)
	@$(in_env) fuzz/run.sh "$(BUILD)" "$(python)" $(FUZZ_SECONDS) $(SUITES)

lint:
	$(call prepare,lint,-DTENLODE_TESTS=ON -DTENLODE_BENCH=ON)
	@$(in_env) JOBS=$(JOBS) tools/lint.sh "$(BUILD)"

coverage: override BUILD := $(BUILD)-coverage
coverage: coverage_flags = -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="-Og --coverage"
coverage:
	$(call prepare,lint,-DTENLODE_TESTS=ON $(coverage_flags))
	$(compile)
	@$(in_env) JOBS=$(JOBS) tests/run.sh "$(BUILD)" "$(python)"
	@$(in_env) gcovr --root . --filter src/ --gcov-ignore-parse-errors all --print-summary \
		--txt "$(BUILD)/coverage.txt" "$(BUILD)"

clean:
	rm -rf "$(BUILD)" $(foreach part,mpi mpi-bench wheel package conda minimal armhf arm64 fuzz coverage,"$(BUILD)-$(part)")
