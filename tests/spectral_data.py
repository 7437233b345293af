"""Simulated tables and cubes on disk."""

import numpy as np

from seedscope.reports.folder import write_csv
from seedscope.simulation.spectra import Spectra, scan

EASY = Spectra(strength=0.06)


def write_table(path, spectra=EASY, *, lots=None, names=("a", "b"), label="class", seed=0, **columns):
    """`lots` gives each lot's number of seeds in each class. With one lot there is no lot column."""
    rng, lots, rows = np.random.default_rng(seed), lots or {"": (40, 40)}, []
    for lot, counts in lots.items():
        kinds = np.repeat(np.arange(len(counts)), counts)
        for kind, values in zip(kinds, spectra.of(rng, kinds).round(6).tolist(), strict=True):
            about = ({"lot": lot} if lot else {}) | ({label: names[kind]} if label else {})
            about |= {name: value(len(rows), lot) for name, value in columns.items()}
            rows.append(about | dict(zip((f"{nm:g}" for nm in spectra.wavelengths_nm), values, strict=True)))
    write_csv(path, rows)
    return path


def write_cube(header, counts, wavelengths, *, interleave="bil", order="<", extra=""):
    header.parent.mkdir(parents=True, exist_ok=True)
    kind = {"u": 12, "f": 4}[counts.dtype.kind]
    counts.transpose({"bil": (0, 2, 1), "bip": (0, 1, 2), "bsq": (2, 0, 1)}[interleave]).astype(
        order + {12: "u2", 4: "f4"}[kind]
    ).tofile(header.with_suffix(".raw"))
    fields = dict(zip(("lines", "samples", "bands"), counts.shape, strict=True))
    fields |= {"data type": kind, "interleave": interleave, "byte order": int(order == ">")}
    fields["wavelength"] = "{\n" + ",\n".join(f"{nm:g}" for nm in wavelengths) + "}"
    header.write_text("ENVI\n" + "".join(f"{name} = {value}\n" for name, value in fields.items()) + extra)
    return header


def write_scan(header, kinds, *, spectra=EASY, seed=0, centres=None, **layout):
    """Seeds in rows of six, with references beside them. Returns the seeds' true spectra and places."""
    rng = np.random.default_rng(seed)
    if centres is None:
        centres = np.array([(30 + 36 * (n % 6), 30 + 36 * (n // 6)) for n in range(len(kinds))])
    truth = spectra.of(rng, np.array(kinds))
    cubes = scan(rng, truth, centres, size=tuple((centres.max(axis=0) + 30).astype(int)))
    for prefix, counts in zip(("", "WHITEREF_", "DARKREF_"), cubes, strict=True):
        write_cube(header.with_name(prefix + header.name), counts, spectra.wavelengths_nm, **layout)
    return truth, centres
