# shellcheck shell=bash
# Fetches Debian or Ubuntu packages without root, through a private copy of apt's lists.
# The caller sets APT_STATE to a folder for that copy.

have_apt() {
    command -v apt-get >/dev/null && command -v dpkg-deb >/dev/null
}

private_apt() {
    apt-get -qq -o Dir::State::Lists="$APT_STATE/lists" -o Dir::Cache="$APT_STATE/cache" \
        -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
}

refresh_apt_lists() {
    mkdir -p "$APT_STATE/lists/partial" "$APT_STATE/cache/archives/partial"
    # One unreachable third-party source fails the update but leaves the other lists usable.
    private_apt update >"$APT_STATE/update.log" 2>&1 || true
}

# unpack_packages ROOT PACKAGE...
unpack_packages() {
    local root=$1 downloads=$APT_STATE/downloads archive
    shift
    refresh_apt_lists
    rm -rf "$downloads"
    mkdir -p "$downloads" "$root"
    if ! (cd "$downloads" && private_apt download "$@"); then
        cat "$APT_STATE/update.log" >&2
        echo "setup: could not download: $*" >&2
        return 1
    fi
    for archive in "$downloads"/*.deb; do
        dpkg-deb -x "$archive" "$root"
    done
    rm -rf "$downloads"
}
