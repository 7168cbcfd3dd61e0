# Sourced from the top of the repository. Sets $python, and fetches whatever the tests lack.
# All of it goes into .venv, Debian's packages too, so root is never needed.
# EDED_PYTHON names an interpreter to use as it is, instead of the one in .venv.

venv=$PWD/.venv
debian=$venv/debian

fail() {
    echo "$*" >&2
    exit 1
}

# Unpack Debian packages, and those of their dependencies that are not installed.
fetch() {
    command -v apt-get >/dev/null || fail "$1: not found; install it and run this again"
    echo "Fetching $1 from Debian..." >&2
    local state=$venv/apt package
    local apt=(apt-get -qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state"
        -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
    mkdir -p "$state/lists/partial" "$state/archives/partial" "$debian"
    # One unreachable source need not matter.
    "${apt[@]}" update >&2 || true
    "${apt[@]}" install --download-only --reinstall --no-install-recommends "$@" >&2 ||
        fail "$1: cannot fetch it; install it and run this again"
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$debian"
        rm "$package"
    done
}

fetched() {
    compgen -G "$debian/$1" | head -n 1 | grep .
}

make_venv() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "python3: version 3.11 or later is needed"
    if python3 -c 'import ensurepip' 2>/dev/null; then
        python3 -m venv "$venv"
    else # Debian's Python comes without pip
        python3 -m venv --without-pip "$venv"
        fetch python3-pip-whl
        local wheel
        wheel=$(fetched 'usr/share/python-wheels/pip-*.whl')
        "$python" "$wheel/pip" install --quiet --no-index "$wheel"
    fi
}

# Icarus looks for its parts under /usr unless it is told otherwise.
fetch_icarus() {
    fetch iverilog
    local parts
    parts=$(fetched 'usr/lib/*/ivl')
    mkdir -p "$debian/tools"
    printf '#!/bin/bash\nexec %q -B %q "$@"\n' "$debian/usr/bin/iverilog" "$parts" \
        >"$debian/tools/iverilog"
    chmod +x "$debian/tools/iverilog"
    ln -sf ../usr/bin/vvp "$debian/tools/vvp"
}

# Debian's launcher expects to be installed, and so do the fonts and one of PulseAudio's libraries.
fetch_chromium() {
    # The browser too, even if one is installed: a driver works only with its own version.
    fetch chromium-driver chromium chromium-common
    mkdir -p "$debian/tools"
    printf '<fontconfig><dir>/usr/share/fonts</dir><dir>%s</dir><cachedir>%s</cachedir></fontconfig>' \
        "$debian/usr/share/fonts" "$debian/font-cache" >"$debian/fonts.conf"
    printf '#!/bin/bash\nFONTCONFIG_FILE=%q LD_LIBRARY_PATH=%q:$LD_LIBRARY_PATH exec %q "$@"\n' \
        "$debian/fonts.conf" "$(fetched 'usr/lib/*/pulseaudio' || echo "$debian")" \
        "$debian/usr/lib/chromium/chromium" >"$debian/tools/chromium"
    chmod +x "$debian/tools/chromium"
    ln -sf ../usr/bin/chromedriver "$debian/tools/chromedriver"
}

python=${EDED_PYTHON:-$venv/bin/python}
if [[ -z ${EDED_PYTHON:-} ]]; then
    wanted=$(pwd && cksum requirements.lock pyproject.toml)
    if [[ $wanted != "$(cat "$venv/installed" 2>/dev/null)" ]]; then
        echo "Installing into .venv..." >&2
        "$python" -m pip --version &>/dev/null || make_venv
        "$python" -m pip install --quiet --no-compile --requirement requirements.lock
        "$python" -m pip install --quiet --no-deps --editable .
        echo "$wanted" >"$venv/installed"
    fi
fi

need_test_tools() {
    export PATH=$debian/tools:$PATH
    command -v iverilog >/dev/null || fetch_icarus
    { command -v chromium && command -v chromedriver; } >/dev/null || fetch_chromium

    # cocotb loads Python into the simulator as a shared library, which Debian packages apart.
    if ! "$python" -m find_libpython &>/dev/null; then
        library=$("$python" -c 'import sys; print("libpython%d.%d" % sys.version_info[:2])')
        fetched "usr/lib/*/$library.so.1.0" >/dev/null || fetch "$library"
        LIBPYTHON_LOC=$(fetched "usr/lib/*/$library.so.1.0")
        export LIBPYTHON_LOC
    fi
    for folder in "$debian"/{usr/,}lib/*-linux-*; do
        [[ ! -d $folder ]] || export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder
    done
}
