.PHONY: dist uninstall

DIST_NAME := streamsan-$(VERSION)-linux-$(shell uname -m)
DIST := $(BUILD)/dist/$(DIST_NAME).tar.gz
RELINK_KIT := $(BUILD)/dist/$(DIST_NAME)-relink.tar.gz
COMPLETION := $(BUILD)/share/streamsan.bash
NOTICES := $(BUILD)/share/NOTICES
MANUAL := $(wildcard man/*.[1-8])

# What an installed tree holds, each as PATH:SOURCE.
TREE := bin/streamsan:$(COMMAND) $(foreach probe,$(PROBES),lib/streamsan/$(notdir $(probe)):$(probe)) \
        $(foreach page,$(MANUAL),share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page)):$(page)) \
        share/bash-completion/completions/streamsan:$(COMPLETION) share/doc/streamsan/NOTICES:$(NOTICES) \
        $(patsubst %,share/doc/streamsan/%,$(if $(wildcard README.md),README.md:README.md))
TREE_SOURCES := $(foreach entry,$(TREE),$(lastword $(subst :, ,$(entry))))

# $(call install_tree,ROOT)
install_tree = for entry in $(TREE); do \
                   case $$entry in bin/*) mode=755 ;; *) mode=644 ;; esac; \
                   install -D -m $$mode "$${entry\#*:}" '$1'/"$${entry%%:*}" || exit; \
               done
# The same sources give the same bytes, whoever packs them and whenever.
SOURCE_DATE = $${SOURCE_DATE_EPOCH:-$$(git log -1 --format=%ct 2>/dev/null || date +%s)}
pack = tar -C $(@D) --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w,a+rX \
           --mtime=@$(SOURCE_DATE) \
           --use-compress-program='gzip -n' -cf $@ $(notdir $(@:.tar.gz=)) && rm -rf $(@:.tar.gz=)

$(COMPLETION): src/cli/completion.bash
	@install -D -m 644 $< $@

$(NOTICES): .make/dist-notices.sh $(DEPS)/config.mk
	@mkdir -p $(@D)
	@$< $(DEPS)/root $(COMMAND_LIBS) $(LIBUNWIND) $(LIBLZMA) uthash.h >$@

$(DIST): $(TREE_SOURCES) .make/dist.mk
	@$(if $(CUPTI_HEADER),,echo "dist: without the CUDA toolkit's cupti.h the tarball could trace nothing: set CUDA_HOME" >&2; exit 1)
	@rm -rf $(@:.tar.gz=)
	@$(call install_tree,$(@:.tar.gz=))
	@strip --strip-debug $(@:.tar.gz=)/bin/streamsan $(addprefix $(@:.tar.gz=)/lib/streamsan/, \
	    $(notdir $(filter-out $(UNWINDER) $(UNWINDER_LZMA),$(PROBES))))
	@$(pack)

# Our own code as one object, so that whoever gets the command can link it with another build of elfutils.
$(RELINK_KIT): $(BUILD)/obj/src/cli/main.o $(STAGES) $(NOTICES)
	@mkdir -p $(@:.tar.gz=)
	@$(CC) -r -nostdlib -Wl,--strip-debug $(filter-out $(NOTICES),$^) -o $(@:.tar.gz=)/streamsan.o
	@cp $(NOTICES) $(@:.tar.gz=)
	@$(pack)

# The newest version of glibc that any of our files asks for.
GLIBC_NEEDED = $$(objdump -T $(COMMAND) $(PROBES) | sed -n 's/.*GLIBC_\(2\.[0-9]*\).*/\1/p' | sort -V | tail -n 1)

# Their names depend on what is in them, so a stamp stands for each.
$(BUILD)/dist/.%: .make/dist-%.sh $(DIST)
	@rm -f $(BUILD)/dist/streamsan*.$(subst wheel,whl,$*)
	@SOURCE_DATE_EPOCH=$(SOURCE_DATE) $< $(DIST) $(VERSION) $(GLIBC_NEEDED) $(DEPS)
	@touch $@

PACKAGES := $(BUILD)/dist/.wheel $(if $(shell command -v dpkg-deb),$(BUILD)/dist/.deb)
dist: $(DIST) $(RELINK_KIT) $(PACKAGES) ## pack a relocatable tarball, a wheel and a .deb into build/dist
	@ls -d $(BUILD)/dist/streamsan*

# The probes go by pattern: which of them exist depends on the toolkit that was there at the time.
uninstall:
	@for entry in $(TREE); do rm -f '$(DESTDIR)$(PREFIX)'/"$${entry%%:*}" || exit; done
	@rm -f '$(DESTDIR)$(PREFIX)'/lib/streamsan/libstreamsan-*
	@for folder in '$(DESTDIR)$(PREFIX)'/lib/streamsan '$(DESTDIR)$(PREFIX)'/share/doc/streamsan; do \
	    [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done
