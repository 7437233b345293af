"""The `seedscope-trainer` command."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seedscope.cli import options
from seedscope.cli.output import make_app, print_scores, run
from seedscope.core.errors import SeedscopeError

app = make_app("Fit and evaluate models for Seedscope.")

DataArgument = Annotated[
    list[Path], Argument(help="Labelled photos of dishes, a folder of dry seed per class, or photos of good seed.")
]
TargetOption = Annotated[
    str | None, Option(metavar="CLASS", help="The good class for simca, or the VOC or YOLO class of germinated seeds.")
]


@app.command()
def fit(
    data: DataArgument,
    out: options.ModelOutOption,
    method: Annotated[
        str | None, Option(help="lda, svm, knn, simca or grade. [default: the best of the first three]")
    ] = None,
    features: Annotated[
        str | None, Option(help="For germination: embedding, classical, traits, histograms or components.")
    ] = None,
    preset: Annotated[str | None, Option(help="For dry seed: rich or paper. [default: rich]")] = None,
    target: TargetOption = None,
    group: Annotated[str | None, Option(metavar="COL", help="The label table's column that names dishes.")] = None,
    group_pattern: options.GroupPatternOption = None,
    crops: options.CropsOption = None,
    seed_px: options.SeedPxOption = None,
    mm_per_px: options.MmPerPxOption = None,
    reference_mm: options.ReferenceOption = None,
    sheet_mm: options.SheetMmOption = None,
    height_mm: options.HeightOption = None,
    components: Annotated[int | None, Option(help="simca: the number of principal components.")] = None,
    alpha: Annotated[float | None, Option(help="simca: the share of good seed to reject.")] = None,
    gamma: Annotated[float | None, Option(help="simca: the chance of calling any good seed an outlier.")] = None,
    robust: Annotated[bool | None, Option("--robust/--classic", help="simca: how distances are estimated.")] = None,
    remove_outliers: Annotated[bool | None, Option(help="simca: drop outliers and fit again.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="simca: write the acceptance plot as HTML.")] = None,
    credit: options.CreditOption = "",
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Fit a model to your own labels, and cross-validate it."""
    _require_extra()
    from seedscope.workflows.trays import Scale
    from seedscope_trainer.workflows.jobs import Data, fit

    scale = Scale(mm_per_px=mm_per_px, reference_mm=reference_mm, sheet_mm=sheet_mm, height_mm=height_mm)
    simca = {
        "components": components,
        "alpha": alpha,
        "gamma": gamma,
        "robust": robust,
        "remove_outliers": remove_outliers,
    }
    source = Data(
        data, target=target, group=group, group_pattern=group_pattern, crops=crops, seed_px=seed_px, scale=scale
    )
    result = fit(
        source,
        out,
        method=method,
        features=features,
        preset=preset,
        credit=credit,
        overwrite=overwrite,
        plot=plot,
        **simca,
    )
    print_scores(result, as_json=as_json)


@app.command()
def evaluate(
    model: Annotated[Path, Argument(help="An ONNX model.")],
    data: DataArgument,
    target: TargetOption = None,
    crops: options.CropsOption = None,
    seed_px: options.SeedPxOption = None,
    mm_per_px: options.MmPerPxOption = None,
    reference_mm: options.ReferenceOption = None,
    sheet_mm: options.SheetMmOption = None,
    height_mm: options.HeightOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Score a model on labelled data."""
    _require_extra()
    from seedscope.workflows.trays import Scale
    from seedscope_trainer.workflows.jobs import Data, evaluate

    scale = Scale(mm_per_px=mm_per_px, reference_mm=reference_mm, sheet_mm=sheet_mm, height_mm=height_mm)
    print_scores(evaluate(model, Data(data, target=target, crops=crops, seed_px=seed_px, scale=scale)), as_json=as_json)


def _require_extra() -> None:
    if not all(map(find_spec, ("sklearn", "skl2onnx", "yaml"))):
        raise SeedscopeError(
            "The trainer's libraries are missing. In Seedscope's folder, run: pip install '.[trainer]'"
        )


def main() -> None:
    run(app)
