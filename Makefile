# `make help` lists the main targets. The rules for a folder are in its build.mk.
VERSION := 0.1.0
BUILD ?= build
DEPS ?= build/deps
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc)))
NVCC := $(wildcard $(CUDA_HOME)/bin/nvcc)
CUPTI_HEADER := $(firstword $(wildcard $(CUDA_HOME)/include/cupti.h $(CUDA_HOME)/extras/CUPTI/include/cupti.h))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla \
            -Wpointer-arith -Wwrite-strings $(if $(WERROR),-Werror)
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -DSTREAMSAN_VERSION='"$(VERSION)"' -Isrc $(DEPS_CFLAGS)
CUDA_CFLAGS := $(if $(CUPTI_HEADER),$(addprefix -isystem ,$(filter-out /usr/include, \
               $(CUDA_HOME)/include $(patsubst %/,%,$(dir $(CUPTI_HEADER))))))
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all help clean install lint format

# Only what the goals use is fetched. A machine that is given a finished tree in STREAMSAN builds nothing of ours.
FETCHING_GOALS := $(if $(STREAMSAN),,$(filter-out clean help format,$(or $(MAKECMDGOALS),all)))
ifneq ($(filter-out lint,$(FETCHING_GOALS)),)
include $(DEPS)/config.mk
else ifneq ($(FETCHING_GOALS),)
include $(DEPS)/headers.mk
endif
$(DEPS)/config.mk $(DEPS)/headers.mk: $(DEPS)/%.mk: .make/deps.sh .make/apt.sh
	@CC='$(CC)' .make/deps.sh $(DEPS) $*

include src/build.mk
include probes/build.mk scenarios/build.mk .make/dist.mk .make/nvdisasm.mk
include tests/build.mk tests/gpu/build.mk tests/bench/build.mk
include .make/lint.mk

all: $(COMMAND) $(PROBES) ## build the command and its probes

install: all $(TREE_SOURCES) ## install a relocatable tree under DESTDIR and PREFIX
	@$(call install_tree,$(DESTDIR)$(PREFIX))
	@echo '  installed $(DESTDIR)$(PREFIX)/bin/streamsan'

clean: ## remove all that was built or fetched
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 12
	@echo 'tests/README.md has the other suites and benchmarks.'

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
