"""Input past a stated limit is refused, by a process that has too little memory to take it in."""

import resource
import subprocess
import zipfile

import PIL.Image
import pytest

from seedscope.core.errors import InputError
from seedscope.files.workbooks import read_workbook
from serving import SEEDSCOPE

HEADING = "dish,day1,day2\n"


def workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("xl/worksheets/sheet1.xml", bytes(201_000_000))


def stray_cell(path, row=900_000):
    cells = {"A1": "dish", "B1": "day1", "A2": "a", "B2": "1", f"CV{row}": "x"}
    rows = "".join(f'<row><c r="{place}" t="str"><v>{text}</v></c></row>' for place, text in cells.items())
    links = '<Relationships><Relationship Id="a" Type="{}" Target="{}"/></Relationships>'.format
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("_rels/.rels", links(kind + "officeDocument", "xl/workbook.xml"))
        file.writestr("xl/workbook.xml", '<workbook><sheets><sheet name="a" r:id="a"/></sheets></workbook>')
        file.writestr("xl/_rels/workbook.xml.rels", links(kind + "worksheet", "worksheets/sheet1.xml"))
        file.writestr("xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")


INPUTS = {
    "a.png": (["germinate"], lambda path: PIL.Image.new("1", (16_000, 16_000)).save(path), "120 megapixels"),
    "rows.csv": (["curves"], lambda path: path.write_text(HEADING + "a,1,2\n" * 3_000_000), "2,000,000 rows"),
    "stray.csv": (["curves"], lambda path: path.write_text(HEADING + "a,1,2\n" * 9000 + "," * 50_000 + "x"), "cells"),
    "dishes.csv": (["curves"], lambda path: path.write_text(HEADING + "a,1,2\n" * 10_001), "10,000 dishes"),
    "packed.xlsx": (["curves"], workbook, "200 MB"),
    "stray.xlsx": (["curves"], stray_cell, "far outside"),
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


def test_a_workbook_is_bounded_without_any_cap_from_outside(tmp_path):
    stray_cell(path := tmp_path / "a.xlsx", row=1000)
    rows = read_workbook(path)
    assert (len(rows), rows[1][:3], rows[-1][-1]) == (1000, ["a", "1", ""], "x")
    stray_cell(path, row=40_000)
    with pytest.raises(InputError, match="far outside"):
        read_workbook(path)
    path.write_text("dish,day1")
    with pytest.raises(InputError, match="not a readable workbook"):
        read_workbook(path)
