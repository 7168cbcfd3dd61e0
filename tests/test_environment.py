"""`tests/environment.sh`, on a machine made of stand-ins."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("environment.sh")
BASICS = "bash", "chmod", "grep", "head", "id", "ln", "mkdir", "rm", "touch"
STAND_INS = {
    "iverilog": "",
    "python": "",
    "apt-get": 'for p; do [[ $p != chromium* ]] || touch ".venv/apt/archives/$p.deb"; done',
    "dpkg-deb": """case $2 in
        */chromium.deb) file=$3/usr/lib/chromium/chromium ;;
        */chromium-driver.deb) file=$3/usr/bin/chromedriver ;;
        *) exit ;;
    esac
    mkdir -p "${file%/*}"; printf '#!/bin/bash\\necho fetched' >"$file"; chmod +x "$file"
    """,
}


@pytest.mark.skipif(sys.platform != "linux", reason="it fetches from Debian")
@pytest.mark.parametrize("present", ["", "chromium", "chromedriver", "chromium chromedriver"])
def test_the_browser_and_its_driver_come_as_a_pair(tmp_path, present):
    for name in BASICS:
        (tmp_path / name).symlink_to(shutil.which(name))
    for name, text in (STAND_INS | dict.fromkeys(present.split(), "echo installed")).items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{text}\n")
        (tmp_path / name).chmod(0o755)
    steps = 'set -euo pipefail; source "$0"; need_test_tools; chromium; chromedriver'
    done = subprocess.run(
        ["bash", "-c", steps, SCRIPT],
        cwd=tmp_path,
        env={"PATH": str(tmp_path), "EDED_PYTHON": "python"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout.split() == ["installed" if " " in present else "fetched"] * 2, done.stderr
