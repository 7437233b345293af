"""Input past a stated limit is refused, by a process that has too little memory to take it in."""

import resource
import subprocess
import zipfile

import PIL.Image
import pytest

from serving import SEEDSCOPE

HEADING = "dish,day1,day2\n"


def workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("xl/worksheets/sheet1.xml", bytes(201_000_000))


INPUTS = {
    "a.png": (["germinate"], lambda path: PIL.Image.new("1", (16_000, 16_000)).save(path), "120 megapixels"),
    "rows.csv": (["curves"], lambda path: path.write_text(HEADING + "a,1,2\n" * 3_000_000), "2,000,000 rows"),
    "stray.csv": (["curves"], lambda path: path.write_text(HEADING + "a,1,2\n" * 9000 + "," * 50_000 + "x"), "cells"),
    "dishes.csv": (["curves"], lambda path: path.write_text(HEADING + "a,1,2\n" * 10_001), "10,000 dishes"),
    "packed.xlsx": (["curves"], workbook, "200 MB"),
    "limits.toml": (["inspect", ".", "--limits"], lambda path: path.write_text("#" * 200_000), "100 kB"),
}


@pytest.mark.parametrize("name", INPUTS)
def test_it_is_refused_in_one_line(tmp_path, name):
    arguments, write, limit = INPUTS[name]
    write(tmp_path / name)
    done = subprocess.run(
        [SEEDSCOPE, *arguments, name, "--out", "out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (500_000_000,) * 2),
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and name in line and "over the limit" in line and limit in line
