# Sourced from the top of the repository. Sets $python, and installs whatever the tests lack:
# Python's packages into .venv with pip, and programs with apt.
# EDED_PYTHON names an interpreter to use as it is, instead of the one in .venv.
# If $only_extras is set, even to nothing, only eded and the extras that it lists are installed.

venv=$PWD/.venv

fail() {
    echo "$*" >&2
    exit 1
}

# Only root installs without being asked. Anyone else is told the command.
install_packages() {
    command -v apt-get >/dev/null || fail "$*: not found; install them and run this again"
    [[ $(id -u) == 0 ]] || fail "$*: not found; run \`sudo apt-get install $*\`, then this again"
    echo "Installing $*..." >&2
    apt-get -qq update >&2 || true # one unreachable source need not matter
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >/dev/null ||
        fail "$*: cannot install them; do so and run this again"
}

make_venv() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "python3: version 3.11 or later is needed"
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv "$venv"
}

is_installed() {
    [[ $wanted == "$(cat "$venv/$1" 2>/dev/null)" ]]
}

python=${EDED_PYTHON:-$venv/bin/python}
if [[ -z ${EDED_PYTHON:-} ]]; then
    wanted=$(pwd && cksum requirements.lock pyproject.toml)
    stamp=installed${only_extras+-$only_extras}
    if ! is_installed installed && ! is_installed "$stamp"; then
        echo "Installing into .venv..." >&2
        "$python" -m pip --version &>/dev/null || make_venv
        packages=(--requirement requirements.lock)
        [[ $stamp == installed ]] || packages=(--constraint requirements.lock)
        "$python" -m pip install --quiet --no-compile "${packages[@]}" \
            --editable ".${only_extras:+[$only_extras]}"
        echo "$wanted" >"$venv/$stamp"
    fi
fi

need_test_tools() {
    local tool missing=()
    for tool in iverilog verilator make; do
        command -v $tool >/dev/null || missing+=($tool)
    done
    # Both, if either is missing: a driver works only with its own version of the browser.
    { command -v chromium && command -v chromedriver; } >/dev/null ||
        missing+=(chromium chromium-driver)
    # cocotb loads Python into the simulator as a shared library, which Debian packages apart.
    "$python" -m find_libpython &>/dev/null ||
        missing+=("$("$python" -c 'import sys; print("libpython%d.%d" % sys.version_info[:2])')")
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}
