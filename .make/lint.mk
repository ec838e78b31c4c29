LINT_DIRS ?= src probes scenarios tests
FORMATTED = $(shell find $(LINT_DIRS) -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cc')
SCRIPTS = .ci/run $(shell find .make $(LINT_DIRS) -name '*.sh' -o -name '*.bash' -o -name '*.bats')
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(FORMATTED)))

$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h,$(FORMATTED))
	@mkdir -p $(@D)
	@echo "  tidy  $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) -Iprobes -Itests $(CUDA_CFLAGS) $(TIDY_CFLAGS) >$@ 2>&1 || { cat $@; exit 1; }

lint: $(TIDY_STAMPS) ## run clang-format, clang-tidy and shellcheck
	@clang-format --dry-run --Werror $(FORMATTED)
	@shellcheck -x $(wildcard $(SCRIPTS))

format: ## apply clang-format
	@clang-format -i $(FORMATTED)
