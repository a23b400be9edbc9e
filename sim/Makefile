# Run cocotb tests on a design's own pins, under Verilator or Icarus. See docs/cosim.md.
#
#   make                                             the hand-written core, on a tiny workload
#   make KERNEL=kernel.cpp WORKLOAD=qwen3_tiny SIM=icarus
#   make -f /path/to/sim/Makefile KERNEL=solution1 COCOTB_TEST_MODULES=my_tests
#
# cocotb's own variables, such as COCOTB_TEST_FILTER, work as they always do.

HERE := $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))

ifndef KERNEL
KERNEL := $(HERE)/../hw/attention/attnsim_attention.yaml
WORKLOAD ?= sdpa_tiny
endif
SIM ?= verilator
SIM_BUILD ?= sim_build
ATTNSIM ?= $(firstword $(wildcard $(HERE)/../.venv/bin/attnsim) attnsim)

export COCOTB_TEST_MODULES

.PHONY: sim

sim:
	$(ATTNSIM) cocotb $(KERNEL) --sim $(SIM) --build-dir $(SIM_BUILD) \
	  $(if $(WORKLOAD),--workload $(WORKLOAD)) $(if $(BIND),--bind $(BIND)) \
	  $(if $(STALLS),--stalls $(STALLS)) $(if $(SEED),--seed $(SEED)) \
	  $(if $(filter 1,$(WAVES)),--waves) $(ARGS)
