"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

JsonOption = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace earlier results at --out.")]
OutOption = Annotated[Path, Option(metavar="DIR", help="The folder for the tables and the report.")]
ModelOutOption = Annotated[Path, Option(metavar="FILE", help="The ONNX model to write.")]
DataDirOption = Annotated[
    Path | None,
    Option(metavar="DIR", envvar="SEEDSCOPE_DATA", help="The instrument's log. [default: ~/.local/share/seedscope]"),
]
LogOption = Annotated[
    str | None, Option(metavar="SAMPLE", help="Also keep the results and photos in the log, under this sample id.")
]
CreditOption = Annotated[str, Option(help="Who made the data, for the model's card.")]

MmPerPxOption = Annotated[float | None, Option(help="The scale of the photos.")]
ReferenceOption = Annotated[float | None, Option(help="The diameter of a coin or disc in each photo, for the scale.")]
SheetMmOption = Annotated[
    float | None, Option(help="The width of the scale sheet's frame, if it did not print 180 mm.")
]
HeightOption = Annotated[float | None, Option(help="Millimetres per level of the height images.")]

WhiteOption = Annotated[
    Path | None, Option(metavar="FILE", help="A cube's white reference. [default: the one beside it]")
]
DarkOption = Annotated[
    Path | None, Option(metavar="FILE", help="A cube's dark reference. [default: the one beside it]")
]
EllipseOption = Annotated[float | None, Option(help="Average a cube over an ellipse this share of the seed's size.")]
BandsOption = Annotated[str | None, Option(metavar="FROM-TO", help="Use only these wavelengths, in nm.")]
BinOption = Annotated[int | None, Option("--bin", help="Average this many neighbouring bands.")]

CropsOption = Annotated[
    bool | None, Option("--crops/--trays", help="Whether each file shows one seed. [default: as they look]")
]
GroupPatternOption = Annotated[
    str | None, Option(metavar="REGEX", help="Finds in each file name the dish or photo to hold out whole.")
]
SeedPxOption = Annotated[float | None, Option(help="Shrink the pictures until dry seeds are this many pixels across.")]
