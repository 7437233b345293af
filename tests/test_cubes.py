import json
import tracemalloc

import numpy as np
import pytest

from conftest import read_rows
from seedscope.core.errors import InputError
from seedscope.files import cubes
from seedscope.files.cubes import read_header
from seedscope.files.measures import read_seed_table
from seedscope.simulation.spectra import Spectra
from seedscope.workflows.spectra import Optics, read_spectra, spectra
from spectral_data import EASY, write_cube, write_scan, write_table


def bands(table):
    return table.values[:, table.spectrum]


@pytest.mark.parametrize("layout", [{"interleave": "bil"}, {"interleave": "bip", "order": ">"}, {"interleave": "bsq"}])
def test_each_seed_gets_its_true_spectrum_from_small_pieces(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(cubes, "_PIECE_VALUES", 100_000)
    truth, centres = write_scan(tmp_path / "scan.hdr", [0, 1] * 9, **layout)
    table = read_spectra([tmp_path], Optics(ellipse=0.6))
    assert np.column_stack([table.numbers("x_px"), table.numbers("y_px")]) == pytest.approx(centres, abs=0.6)
    assert bands(table) == pytest.approx(truth, abs=0.002)
    assert bands(read_spectra([tmp_path / "scan.raw"], Optics())) == pytest.approx(truth, abs=0.002)


def test_memory_does_not_follow_the_number_of_bands(tmp_path, monkeypatch):
    monkeypatch.setattr(cubes, "_PIECE_VALUES", 100_000)
    peaks = []
    for count in (40, 40, 400):
        write_scan(tmp_path / str(count) / "scan.hdr", [0] * 36, spectra=Spectra(bands=count))
        tracemalloc.start()
        read_spectra([tmp_path / str(count)], Optics())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < (tmp_path / "400/scan.raw").stat().st_size / 10


def test_the_maize_kernel_matches_plantcv(data, tmp_path):
    assert spectra([data / "cubes/maize-kernel"], tmp_path / "kernel.csv")["seeds"] == 1
    table = read_seed_table(tmp_path / "kernel.csv")
    expected = np.loadtxt(data / "cubes/maize-kernel/expected_plantcv_mean_spectrum.csv", delimiter=",", skiprows=1)
    assert table.wavelengths_nm == pytest.approx(expected[:, 0])
    assert bands(table)[0] == pytest.approx(expected[:, 1], abs=0.02)


def test_vendors_headers(data):
    found = {}
    for path in (data / "cubes/vendor-headers").glob("*.hdr"):
        try:
            cube = read_header(path)
            found[path.name[:16]] = (cube.samples, len(cube.wavelengths_nm), round(cube.wavelengths_nm[-1]))
        except InputError as error:
            found[path.name[:16]] = str(error).split(": ")[1][:18]
    assert found == {
        **{"esri_style_not_e": "not an ENVI header", "headwall_darkRef": (1600, 978, 1001)},
        **{"resonon_pika_ful": (1827, 240, 885), "resonon_pika_mea": (1, 240, 885), "resonon_pika_ref": (3, 240, 885)},
        **{"specim_fenix1k_R": (1024, 334, 2503), "specim_fenix_Rad": (384, 363, 2504)},
    }


def test_a_cube_of_reflectance_needs_no_references_and_one_of_counts_does(tmp_path):
    scene = np.full((60, 60, 8), 0.05, np.float32)
    scene[20:40, 15:45] = np.linspace(0.3, 0.6, 8)
    micrometres = np.linspace(0.4, 1.1, 8)
    table = read_spectra([write_cube(tmp_path / "a.hdr", scene, micrometres)], Optics(ellipse=0.5))
    assert (bands(table)[0, -1], table.wavelengths_nm[0]) == pytest.approx((0.6, 400))
    scaled = write_cube(
        tmp_path / "b.hdr", (scene * 1e4).astype("u2"), micrometres, extra="reflectance scale factor = 10000"
    )
    assert bands(read_spectra([scaled], Optics(ellipse=0.5))) == pytest.approx(bands(table), abs=1e-3)
    for counts, message in [((scene * 4000).astype("u2"), "no white reference"), (scene * 4000, "are no reflectance")]:
        with pytest.raises(InputError, match=message):
            read_spectra([write_cube(tmp_path / "c.hdr", counts, micrometres)], Optics())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "scan.raw").write_bytes(b"x" * 99), "has 99 bytes"),
        (lambda f: (f / "scan.raw").unlink(), "data file is missing"),
        (lambda f: (f / "DARKREF_scan.hdr").unlink(), "no dark reference"),
        (lambda f: (f / "DARKREF_scan.raw").write_bytes((f / "WHITEREF_scan.raw").read_bytes()), "no brighter"),
        (lambda f: write_cube(f / "WHITEREF_scan.hdr", np.ones((2, 9, 60), "u2"), range(400, 460)), "width or bands"),
        (lambda f: (f / "scan.hdr").write_text("ENVI\nlines = 9\n"), "has no 'wavelength'"),
        (
            lambda f: (f / "scan.hdr").write_text((f / "scan.hdr").read_text().replace("lines = ", "lines = 99999")),
            "limit",
        ),
    ],
)
def test_a_spoiled_cube_says_why(tmp_path, spoil, message):
    write_scan(tmp_path / "scan.hdr", [0] * 12)
    spoil(tmp_path)
    with pytest.raises(InputError, match=message):
        spectra([tmp_path], tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_from_cubes_to_a_model_and_back(tmp_path, command):
    for seed, (name, kind) in enumerate([("a/1", 0), ("a/2", 0), ("b/1", 1), ("b/2", 1)]):
        write_scan(tmp_path / f"cubes/{name}.hdr", [kind] * 18, seed=seed)
    options = [
        "--out",
        model := tmp_path / "m.onnx",
        "--bands",
        "450-950",
        "--bin",
        2,
        "--ellipse",
        0.6,
        "--method",
        "lda",
    ]
    result = json.loads(command("seedscope-trainer", "fit", tmp_path / "cubes", *options, "--json"))
    assert (result["seeds"], result["group"], result["groups"], result["accuracy"] > 0.95) == (72, "scan", 4, True)
    write_scan(new := tmp_path / "new/scan.hdr", [0, 1, 1] * 6, seed=9)
    command("seedscope", "inspect", new, "--model", model, "--out", tmp_path / "out")
    rows = read_rows(tmp_path / "out/seeds.csv")
    assert [row["class"] for row in rows] == ["a", "b", "b"] * 6
    assert (rows[7]["image"], float(rows[7]["x_px"])) == ("scan.hdr", pytest.approx(66, abs=0.6))
    write_scan(other := tmp_path / "other/scan.hdr", [0] * 12, spectra=Spectra(bands=77))
    with pytest.raises(SystemExit, match="needs 51 bands from 450 to 950 nm, and this has 77"):
        command("seedscope", "inspect", other, "--model", model, "--out", tmp_path / "refused")


def test_a_model_of_binned_spectra_scores_the_raw_ones(tmp_path, command):
    write_scan(tmp_path / "scan.hdr", [0, 1] * 12)
    command("seedscope", "spectra", tmp_path, "--out", binned := tmp_path / "t.csv", "--bands", "420-990", "--bin", 4)
    header, *lines = binned.read_text().splitlines()
    assert header.split(",")[8:10] == ["435", "475"]
    binned.write_text("\n".join([header + ",class", *(f"{line},{'ab'[n % 2]}" for n, line in enumerate(lines))]))
    command("seedscope-trainer", "fit", binned, "--out", tmp_path / "m.onnx", "--method", "lda")
    for raw in (tmp_path / "scan.hdr", write_table(tmp_path / "raw.csv", EASY)):
        command("seedscope", "inspect", raw, "--model", tmp_path / "m.onnx", "--out", tmp_path / "out", "--overwrite")
        assert {"a", "b"} <= {row["class"] for row in read_rows(tmp_path / "out/seeds.csv")}
