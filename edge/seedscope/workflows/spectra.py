"""From hyperspectral cubes to the mean spectrum of each seed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.sparse import csr_array

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import InputError, PhotoError
from seedscope.core.flags import flag_text
from seedscope.core.parallel import ordered_map
from seedscope.features.bands import bin_windows, describe_bands, within
from seedscope.features.shape import shape_features
from seedscope.files.cubes import Cube, find_cubes, find_reference, read_header
from seedscope.files.measures import SeedTable, stacked
from seedscope.files.photos import common_folder
from seedscope.files.shots import Pictures
from seedscope.reports.folder import refuse_existing, write_csv
from seedscope.vision.edges import centroids
from seedscope.vision.regions import inner_ellipses, whole_seeds
from seedscope.vision.tray import Tray
from seedscope.workflows.trays import Scale, find, is_crop

PLACE = ("x_px", "y_px", "area_px", "length_px", "width_px")
_NOISY_ENDS = 0.1
"""Of the bands, at each end: a sensor's least sensitive ones are left out of the picture that seeds are found in."""
_BRIGHTEST = 2.0
"""An uncalibrated cube whose seeds are brighter than this holds counts or per cent, not reflectance."""


@dataclass(frozen=True, kw_only=True)
class Optics:
    """How cubes are read. The references are looked for beside each cube unless given."""

    white: Path | None = None
    dark: Path | None = None
    ellipse: float | None = None
    """Average over an ellipse this share of the seed's length and width, instead of over the whole seed."""

    def __post_init__(self) -> None:
        if self.ellipse is not None and not 0 < self.ellipse <= 1:
            raise InputError(f"--ellipse is {self.ellipse}. Give a share of the seed's size, such as 0.6.")


@dataclass(frozen=True)
class Scan:
    table: SeedTable
    tray: Tray


def spectra(
    cubes: Iterable[Path | str],
    out: Path | str,
    optics: Optics | None = None,
    *,
    bands: str | None = None,
    bin: int | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write a table with a row per seed, and return a summary."""
    refuse_existing([out := Path(out)], overwrite=overwrite)
    table = read_spectra([Path(cube) for cube in cubes], optics or Optics())
    wavelengths, values = np.asarray(table.wavelengths_nm), table.values[:, table.spectrum]
    if bands:
        wavelengths, values = wavelengths[kept := within(wavelengths, bands)], values[:, kept]
    if bin is not None:
        windows = bin_windows(len(wavelengths), bin)
        wavelengths, values = wavelengths[windows].mean(axis=1), values[:, windows].mean(axis=2)
    columns = {
        **table.texts,
        **{f"{nm:.7g}": column for nm, column in zip(wavelengths, values.T.tolist(), strict=True)},
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(
        out, (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)), columns=columns
    )
    return {"table": str(out), "seeds": len(values), "bands": describe_bands(wavelengths), "notes": table.notes}


def read_spectra(sources: list[Path], optics: Optics) -> SeedTable:
    tables = [scan.table for scan in scans(sources, optics)]
    first = tables[0]
    for table in tables[1:]:
        if not _same_bands(np.asarray(first.wavelengths_nm), np.asarray(table.wavelengths_nm)):
            raise InputError(f"{table.source}: its bands are not those of {first.source}. Give cubes of one camera.")
    return stacked([replace(table, names=first.names) for table in tables])


def scans(sources: list[Path], optics: Optics) -> Iterator[Scan]:
    given = {path.resolve() for path in find_cubes([path for path in (optics.white, optics.dark) if path])}
    if not (headers := [path for path in find_cubes(sources) if path.resolve() not in given]):
        raise InputError(f"{sources[0]}: no ENVI cube found. Give its .hdr file, or a folder of them.")
    root = common_folder(sources)
    return ordered_map(lambda path: _scan(path, path.absolute().relative_to(root).as_posix(), optics), headers)


def _scan(header: Path, name: str, optics: Optics) -> Scan:
    """Two passes: one for a picture to find the seeds in, and one for their spectra."""
    cube = read_header(header)
    if min(cube.lines, cube.samples) < 8:
        raise InputError(f"{header}: {cube.samples} x {cube.lines} pixels show no seed. Give a scan of a tray.")
    reflectance = _Reflectance(cube, optics)
    pictures = Pictures(_picture(cube, reflectance), {}, None, [])
    try:
        tray = find(pictures, Scale(), crop=is_crop(pictures))
    except PhotoError as error:
        raise InputError(f"{header}: {error}.") from None
    owners = inner_ellipses(tray, optics.ellipse) if optics.ellipse else whole_seeds(tray)
    count, centres = len(tray.outlines), centroids(tray.outlines)
    place = {
        "x_px": centres.real,
        "y_px": centres.imag,
        **{f"{n}_px": v for n, v in shape_features(tray.outlines).items()},
    }
    sums, pixels = np.zeros((count, len(cube.wavelengths_nm))), np.bincount(owners.ravel(), minlength=count + 1)[1:]
    for top, piece in cube.pieces():
        rows, columns = np.nonzero(part := owners[top : top + len(piece)])
        members = csr_array((np.ones(len(rows)), (part[rows, columns] - 1, np.arange(len(rows)))), (count, len(rows)))
        sums += members @ reflectance(piece[rows, columns], columns)
    with np.errstate(invalid="ignore"):
        means = sums / pixels[:, None]
    order, numbers = np.argsort(cube.wavelengths_nm), np.arange(1, count + 1)
    texts = {"image": [name] * count, "seed": numbers.tolist(), **{n: place[n].round(2).tolist() for n in PLACE}}
    texts["flags"] = [flag_text(flags) for flags in tray.flags.tolist()]
    table = SeedTable(
        source=header,
        names=[*(f"{nm:.7g}" for nm in cube.wavelengths_nm[order]), *PLACE],
        values=np.column_stack([means[:, order], *(place[n] for n in PLACE)]),
        texts={heading: np.array(list(map(str, column)), object) for heading, column in texts.items()},
        ids=np.array([f"{name}#{number}" for number in numbers], object),
        spectrum=list(range(len(order))),
        wavelengths_nm=cube.wavelengths_nm[order],
        notes=[f"No seeds were found in {name}."] * (not count) + reflectance.notes,
    )
    return Scan(table, tray)


class _Reflectance:
    """(raw - dark) / (white - dark), with each reference averaged over its lines, and held between 0 and 1."""

    def __init__(self, cube: Cube, optics: Optics) -> None:
        white, dark = (self._reference(cube, kind, getattr(optics, kind)) for kind in ("white", "dark"))
        shape, self.notes = (cube.samples, len(cube.wavelengths_nm)), []
        self.calibrated = white is not None
        if white is None and dark is None and (cube.full_scale or cube.dtype.kind == "f"):
            white, dark = np.full(shape, cube.full_scale or 1.0), np.zeros(shape)
            self.notes.append("A cube with no references beside it is taken as reflectance already.")
        if white is None or dark is None:
            kind = "white" if white is None else "dark"
            raise InputError(f"{cube.header}: it has no {kind} reference. Put one beside it, or give --{kind}.")
        if (white > dark).mean() < 0.9:
            raise InputError(
                f"{cube.header}: its white reference is no brighter than its dark one. Check which is which."
            )
        self._dark = dark.astype(np.float32)
        self._gain = np.divide(1, white - dark, out=np.zeros(shape), where=white > dark).astype(np.float32)

    def __call__(self, raw: Array, columns: Array | slice = slice(None)) -> Array:
        values = np.subtract(raw, self._dark[columns], dtype=np.float32)
        values *= self._gain[columns]
        return np.asarray(np.clip(values, 0, 1, out=values) if self.calibrated else values)

    @staticmethod
    def _reference(cube: Cube, kind: str, given: Path | None) -> Array | None:
        if (path := next(iter(find_cubes([given])), given) if given else find_reference(cube.header, kind)) is None:
            return None
        other = read_header(path)
        if other.samples != cube.samples or not _same_bands(other.wavelengths_nm, cube.wavelengths_nm):
            raise InputError(
                f"{path}: its width or bands are not those of {cube.header.name}. Use that scan's reference."
            )
        return np.asarray(sum(piece.sum(axis=0, dtype=float) for _, piece in other.pieces()) / other.lines)


def _same_bands(one_nm: Array, other_nm: Array) -> bool:
    return one_nm.shape == other_nm.shape and np.allclose(one_nm, other_nm, atol=0.1)


def _picture(cube: Cube, reflectance: _Reflectance) -> Image:
    """The means of the short, middle and long waves, as blue, green and red."""
    order = np.argsort(cube.wavelengths_nm)
    ends, weights = int(len(order) * _NOISY_ENDS), np.zeros((len(order), 3), np.float32)
    for channel, third in enumerate(np.array_split(order[ends : len(order) - ends], 3)):
        weights[third, channel] = 1 / len(third)
    picture = np.concatenate([np.nan_to_num(reflectance(piece)) @ weights for _, piece in cube.pieces()])
    if (bright := float(np.percentile(picture, 99.5))) > _BRIGHTEST:
        raise InputError(
            f"{cube.header}: its values reach {bright:.0f}, so are no reflectance. Give --white and --dark."
        )
    return np.asarray(cv2.convertScaleAbs(np.maximum(picture, 0), alpha=235 / max(bright, 1e-6)))
