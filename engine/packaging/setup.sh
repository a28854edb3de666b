# shellcheck shell=bash
# Installs missing packages and builds. Sourced, from the top of the checkout, by
# examples/tally/run, tests/run and .ci/run. Messages go to standard error.

# Debian packages. PACKAGE:COMMAND is also met by that command, wherever it came from.
BUILD_PACKAGES=(gcc:cc libc6-dev cmake:cmake ninja-build:ninja make:make pkg-config:pkg-config
    liblua5.4-dev lua-cjson-dev libcmark-gfm-dev libcmark-gfm-extensions-dev libarchive-dev
    libzstd-dev zlib1g-dev libxxhash-dev libutf8proc-dev)

say() {
    echo "kprof: $*" >&2
}

is_system() {
    grep -Eqs "^ID(_LIKE)?=.*$1" /etc/os-release
}

has_package() {
    if [[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null; then
        return
    fi
    dpkg-query -W -f '${db:Status-Status}\n' "${1%:*}" 2>/dev/null | grep -qx installed
}

apt_get() {
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 -qq "$@" >&2
}

install_packages() {
    if ! is_system debian; then
        say "this is not Debian or Ubuntu, so nothing is installed for you (see docs/installing.md)."
        say "by their Debian names, the packages needed are: ${*%:*}"
        return
    fi
    local package missing=()
    for package; do
        has_package "$package" || missing+=("${package%:*}")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
        say "there is no sudo here. As root, run: apt-get install ${missing[*]}"
        return 1
    fi
    say "installing ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    apt_get update || say "not every package list could be updated"
    apt_get install -y --no-install-recommends "${missing[@]}"
}

# install_build_tools [FURTHER PACKAGE]...
install_build_tools() {
    install_packages "${BUILD_PACKAGES[@]}" "$@"
}

# Older Ubuntu releases package their Lua libraries for 5.3 and before.
lacks_lua54_packages() {
    is_system debian && ! dpkg-query -L lua-cjson | grep '/5\.4/' >/dev/null
}

# Prints the folder of lua-cjson's sources.
fetch_cjson() {
    local version=2.1.0.10-1
    local folder=$PWD/build/lua-cjson-$version/lua-cjson
    if [ ! -f "$folder/lua_cjson.c" ]; then
        install_packages luarocks:luarocks git:git ca-certificates || return
        mkdir -p build
        (cd build && luarocks unpack --force lua-cjson $version >&2) || return
    fi
    echo "$folder"
}

# configure FOLDER [CMAKE OPTION]...
configure() {
    local folder=$1 cjson=${KPROF_CJSON_SOURCE:-}
    shift
    if [ -z "$cjson" ] && lacks_lua54_packages; then
        cjson=$(fetch_cjson)
    fi
    if [ -n "$cjson" ]; then
        set -- "$@" "-DKPROF_CJSON_SOURCE=$cjson"
    fi
    if [ ! -f "$folder/CMakeCache.txt" ] && command -v ninja >/dev/null; then
        set -- "$@" -GNinja
    fi
    cmake -S . -B "$folder" --log-level=WARNING "$@" >&2
}

processors() {
    nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
}

# build FOLDER [BUILD OPTION]...
build() {
    cmake --build "$@" --parallel "$(processors)" >&2
}
