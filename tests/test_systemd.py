"""The unit and the installer. The commands that would change this machine are replaced by ones that take notes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from seedscope.rig.description import read_description

FOLDER = Path(__file__).parents[1] / "systemd"
STAND_INS = {
    **dict.fromkeys(["apt-get", "usermod", "systemctl", "chown", "sync"], ""),
    "id": "echo 0",
    "useradd": 'touch "$DESTDIR/user"',
    "getent": 'test -e "$DESTDIR/user"',
    "pip": 'test -z "$OFFLINE"',
    "python": "",
    "python3": 'if [ "$1" = -c ]; then echo 1.24.2; else ln -s "$(dirname "$0")" "$4/bin"; fi',
}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize(
    "check", [["verify", "--recursive-errors=no"], ["security", "--offline=true", "--threshold=30"]]
)
def test_the_unit(check):
    result = subprocess.run(["systemd-analyze", *check, FOLDER / "seedscope.service"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_sync_timer():
    line = ["systemd-analyze", "verify", "--recursive-errors=no", *FOLDER.glob("seedscope-sync.*")]
    result = subprocess.run(line, capture_output=True, text=True)
    assert (len(line), result.returncode, result.stderr) == (5, 0, "")


def test_the_example_rig_file_is_valid_with_every_line_in_use(tmp_path):
    assert read_description(FOLDER / "rig.toml").pins == [17]
    (whole := tmp_path / "rig.toml").write_text(re.sub(r"# (?=\[|\w+ =)", "", (FOLDER / "rig.toml").read_text()))
    assert read_description(whole).pins == [17, 27, 22]


def test_installing_again_upgrades_and_keeps_everything(tmp_path):
    (commands := tmp_path / "commands").mkdir()
    for name, body in STAND_INS.items():
        (commands / name).write_text(f'#!/bin/sh\necho {name} "$@" >>"$DESTDIR/notes"\n{body}\n')
        (commands / name).chmod(0o755)
    (boot := tmp_path / "boot/firmware/config.txt").parent.mkdir(parents=True)
    boot.write_text("[pi4]\ndtoverlay=vc4-kms-v3d")
    data, current = tmp_path / "var/lib/seedscope", tmp_path / "opt/seedscope/current"

    def install(*options, **variables):
        environment = os.environ | {"DESTDIR": str(tmp_path), "PATH": f"{commands}:{os.environ['PATH']}", **variables}
        return subprocess.run([FOLDER / "install.sh", *options], env=environment, capture_output=True).returncode

    assert install() == 0
    assert "HOST=127.0.0.1" in (tmp_path / "etc/default/seedscope").read_text()
    for name in ("rig.toml", "log.sqlite"):
        (data / name).write_text("mine")
    first = current.resolve()
    assert (install("--network"), install()) == (0, 0)
    working, stops = current.resolve(), (tmp_path / "notes").read_text().count("systemctl stop")
    assert install(OFFLINE="yes") != 0
    notes = (tmp_path / "notes").read_text()
    assert (current.resolve(), notes.count("systemctl stop"), notes.count("useradd")) == (working, stops, 1)
    assert (first.exists(), len(list(current.parent.glob("release-*")))) == (False, 2)
    assert [path.read_text() for path in data.iterdir()] == ["mine"] * 2
    assert "HOST=0.0.0.0" in (tmp_path / "etc/default/seedscope").read_text()
    assert (boot.read_text().count("strict_gpiod"), "numpy==1.24.2" in notes) == (1, True)
