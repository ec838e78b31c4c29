# Finds scenarios and reads their headers, whose format is in scenarios/README.md. Paths start at the repository root.

ALL_VARIANTS='static shared per-thread machine-code'

# header SOURCE KEY: the value of each line with that key.
header() { sed -n -E "s,^(//|#) $2: *,,p" "$1"; }

scenario_name() {
    local file=${1##*/}
    echo "${file%.*}"
}

# scenario_sources [PATTERN...]: those that match a pattern, or all without one. A pattern with a slash is for the path
# below scenarios/, and any other for the name alone, so that `*stream*` does not take a whole folder.
scenario_sources() {
    local source path pattern
    grep -rlE --exclude='*.md' '^(//|#) expect: ' scenarios | LC_ALL=C sort | while read -r source; do
        for pattern in "${@:-*}"; do
            if [[ $pattern == */* ]]; then path=${source#scenarios/}; else path=${source##*/}; fi
            # shellcheck disable=SC2053 # the pattern is a glob
            if [[ $path == $pattern || ${path%.*} == $pattern ]]; then
                echo "$source"
                break
            fi
        done
    done
}

scenario_forms() { if [[ $(header "$1" expect) == clean ]]; then echo fixed; else echo bug fixed; fi; }

is_script() { [[ $1 == *.py || $1 == *.sh ]]; }

is_recordable() { ! is_script "$1" && [[ $(header "$1" record) != no ]]; }

# recorded_trace SOURCE VARIANT FORM: where below the traces' folder that run is kept. Fails if it is not kept.
recorded_trace() {
    local name
    name=$(scenario_name "$1")
    is_recordable "$1" || return
    case $2 in
    static) echo "$name.$3.trace" ;;
    machine-code) grep -qxF "$name" tests/gpu/machine-code-traces.txt && echo "$2/$name.$3.trace" ;;
    *) return 1 ;;
    esac
}

# only_warns SOURCE JSON: the bug is meant to be an error, and the report has none.
only_warns() {
    [[ $(header "$1" expect) == error\ * ]] && jq -e 'all(.findings[]; .severity != "error")' "$2" >/dev/null 2>&1
}

# A script has no builds to tell apart, so it runs once, as the static variant.
scenario_variants() {
    local variants
    variants=$(header "$1" variants)
    if is_script "$1"; then echo static; else echo "${variants:-$ALL_VARIANTS}"; fi
}

# scenario_program SOURCE VARIANT: the make target, or the script itself.
scenario_program() {
    local path=${1#scenarios/}
    if is_script "$1"; then echo "$1"; else echo "$BUILD/scenarios/$2/${path%.*}"; fi
}

# scenario_command SOURCE VARIANT: sets the arrays `command`, which lacks only the form, `environment` and `options`.
# shellcheck disable=SC2034 # the caller reads them
scenario_command() {
    read -ra environment <<<"$(header "$1" environment)"
    read -ra options <<<"$(header "$1" options)"
    read -ra command <<<"$(header "$1" launcher)"
    case $1 in
    *.py) command+=("${PYTHON:-python3}") ;;
    *.sh) command+=(bash) ;;
    esac
    # A relative path keeps this machine's folders out of the trace.
    command+=("$(realpath --canonicalize-missing --no-symlinks --relative-base=. "$(scenario_program "$1" "$2")")")
}

has_gpu() { nvidia-smi -L 2>/dev/null | grep '^GPU ' >/dev/null; }

# These are for `requires:` lines.
has_nvdisasm() { grep -q '^ok  *nvdisasm ' <<<"$("$STREAMSAN" doctor 2>/dev/null)"; }
has_header() { "$NVCC" -E -x c++ -include "$1" /dev/null; }
has_program() { command -v "$1"; }
has_module() { "${PYTHON:-python3}" -c "import importlib.util as u; assert u.find_spec('$1')"; }
has_toolkit() { printf '%s\n' "$1" "$("$NVCC" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')" | sort -CV; }
has_capability() {
    ! has_gpu || printf '%s\n' "$1" "$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sed -n 1p)" | sort -CV
}

# unmet_requirement SOURCE: prints the first one that this machine does not meet, if any.
unmet_requirement() {
    local requirement
    if ! is_script "$1" && [[ -z $NVCC ]]; then
        echo nvcc
        return
    fi
    while read -r requirement; do
        if ! (eval "$requirement") </dev/null >/dev/null 2>&1; then
            echo "$requirement"
            return
        fi
    done < <(header "$1" requires)
}

# build_programs TARGET...: goes on after a failure, so that one broken scenario does not cost the whole run.
build_programs() {
    # The calling make's variables carry over. Its job server does not, since JOBS decides here.
    MAKEFLAGS=$(sed -E 's/ (-j[0-9]*|--jobserver-[^ ]*)//g' <<<"${MAKEFLAGS:-}") \
        "$MAKE" --no-print-directory --silent --keep-going -j "$JOBS" "$@"
}
