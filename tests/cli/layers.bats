#!/usr/bin/env bats
# The source's layers: the two tables in src/README.md give the order of folders, and every include must obey it.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

# layers HEADING: the folders in that section's table, from the top.
layers() {
    awk -F '`' -v heading="## $1" '/^## / { inside = $0 == heading } inside && /^\| `/ { print $2 }' src/README.md
}

# breaches TOP HEADING [FOLDER...]: a line for each fault under TOP, whose files may also include those folders of src.
breaches() {
    local top=$1 heading=$2 layer
    shift 2
    for layer in $(layers "$heading"); do
        [[ -d $top/$layer ]] || echo "$top/$layer: in the table, but not there"
    done
    find "$top" -type f -regextype egrep -regex '.*\.(c|h|S|cu|cuh|inc)' -exec \
        awk -v top="$top/" -v order="$* $(layers "$heading" | xargs)" '
            function rank(path,    i) {
                for (i = 1; i <= count; i++)
                    if (index(path, folders[i] "/") == 1)
                        return i
                return 0
            }
            BEGIN { count = split(order, folders, " ") }
            FNR == 1 && !(own = rank(substr(FILENAME, length(top) + 1))) { print FILENAME ": in no folder of the table" }
            own && /^ *# *include *"[^"]*\// {
                split($0, parts, "\"")
                if (!rank(parts[2]) || rank(parts[2]) > own || parts[2] ~ /\.\./)
                    print FILENAME ": includes " parts[2]
            }' {} + | sort
}

command_breaches() { breaches src 'The command'; }
probe_breaches() { breaches probes 'The probes' base trace protocol order; }

@test "each folder of the command includes only those above it" {
    cd "$root"
    run -0 command_breaches
    assert_output ''
}

@test "each folder of the probes includes only those above it, and four of the command's" {
    cd "$root"
    run -0 probe_breaches
    assert_output ''
}

@test "an include from below, a folder outside the table and a row without a folder are all noticed" {
    cp -r "$root/src" "$root/probes" .
    mkdir src/stray
    echo '#pragma once' >src/stray/stray.h
    echo '#include "model/any.h"' >src/trace/wrong.h
    rm -r src/gate
    run -0 command_breaches
    assert_line 'src/gate: in the table, but not there'
    assert_line 'src/stray/stray.h: in no folder of the table'
    assert_line 'src/trace/wrong.h: includes model/any.h'
    printf '#include "%s/any.h"\n' order live runtime host/mpi base/../live >probes/host/guard/wrong.h
    run -0 probe_breaches
    assert_output "$(printf 'probes/host/guard/wrong.h: includes %s/any.h\n' base/../live host/mpi live)"
}
