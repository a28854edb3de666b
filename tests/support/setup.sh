# shellcheck shell=bash
# What the tests need beyond the build, and how a suite is run. Sourced by tests/run and .ci/run.
. engine/packaging/setup.sh

TEST_PACKAGES=(libcmocka-dev lua5.4:lua5.4 lua-cjson lua-busted:busted g++:c++ git:git zstd:zstd
    xz-utils:xz bzip2:bzip2 jq:jq time python3:python3 golang-go:go dpkg-dev file man-db:man zsh:zsh
    fish:fish cmark-gfm:cmark-gfm nodejs:node npm:npm ca-certificates fonts-dejavu-core
    parallel:parallel)
# Ubuntu has Chromium only as a snap. Without one on PATH, the browser tests are skipped.
is_system ubuntu || TEST_PACKAGES+=(chromium:chromium)

install_rocks() {
    local rocks=(luarocks --lua-version 5.4 --tree "$PWD/build/rocks")
    install_packages luarocks:luarocks
    if [ ! -x build/rocks/bin/busted ]; then
        "${rocks[@]}" install lua-cjson >&2
        "${rocks[@]}" install busted >&2
    fi
    eval "$("${rocks[@]}" path)"
}

install_test_tools() {
    install_build_tools "${TEST_PACKAGES[@]}"
    if lacks_lua54_packages; then
        install_rocks
    fi
    local lock=tests/browser/package-lock.json installed=tests/browser/node_modules/.package-lock.json
    if [ "$lock" -nt "$installed" ] && command -v npm >/dev/null; then
        (cd tests/browser && npm ci --no-audit --no-fund --ignore-scripts >&2)
    fi
}

# run_suite FOLDER [CTEST OPTION]...
run_suite() {
    local folder=$1 results=Testing/Temporary/results.xml
    shift
    rm -f "$folder/$results"
    ctest --test-dir "$folder" --parallel "$(processors)" --timeout 1200 --no-tests=error \
        --output-on-failure --output-junit $results --test-output-size-passed 1000000 "$@"
}

# summarise FOLDER... counts the cases of the suites last run there.
summarise() {
    "$(command -v lua5.4 || echo lua)" tests/support/summarise.lua "$@"
}
