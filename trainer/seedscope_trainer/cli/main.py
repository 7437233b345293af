"""The `seedscope-trainer` command."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from seedscope.cli import options
from seedscope.cli.options import JsonOption, OverwriteOption
from seedscope.cli.output import make_app, print_scores, print_table, run
from seedscope_trainer.cli import fleet
from seedscope_trainer.cli.data import show_progress, takes_data

if TYPE_CHECKING:
    from seedscope_trainer.datasets.sources import Data

app = make_app("Fit and evaluate models for Seedscope, and push them to instruments.")

_METHODS = "lda, svm, linear-svm, knn, pca-fda, kpca-fda"
FeaturesOption = Annotated[
    str | None, Option(help="For germination: embedding, classical, traits, histograms or components.")
]
PresetOption = Annotated[str | None, Option(help="For pictures of dry seed: rich or paper. [default: rich]")]
PreprocessOption = Annotated[
    str | None,
    Option(
        metavar="STEPS", help="For spectra: any of none, snv, msc, procrustes, smooth, derivative, derivative2, spa."
    ),
]
SeedOption = Annotated[int, Option(min=0, max=2**31, help="Fixes the folds and every random choice.")]


@app.command()
@takes_data
def fit(
    data: "Data",
    out: options.ModelOutOption,
    method: Annotated[str | None, Option(help=f"{_METHODS}, tsne-fda, simca or grade. [default: the best]")] = None,
    features: FeaturesOption = None,
    preset: PresetOption = None,
    preprocess: PreprocessOption = None,
    width: options.BinOption = None,
    components: Annotated[int | None, Option(help="simca: the number of principal components.")] = None,
    alpha: Annotated[float | None, Option(help="simca: the share of good seed to reject.")] = None,
    gamma: Annotated[float | None, Option(help="simca: the chance of calling any good seed an outlier.")] = None,
    robust: Annotated[bool | None, Option("--robust/--classic", help="simca: how distances are estimated.")] = None,
    remove_outliers: Annotated[bool | None, Option(help="simca: drop outliers and fit again.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="The HTML report. [default: beside the model]")] = None,
    seed: SeedOption = 0,
    credit: options.CreditOption = "",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Fit a model to your own labels, and cross-validate it."""
    from seedscope_trainer.workflows.jobs import fit
    from seedscope_trainer.workflows.problems import Recipe

    recipe = Recipe(features=features, preset=preset, preprocess=preprocess, bin=width, seed=seed)
    more: dict[str, Any] = {"components": components, "alpha": alpha, "gamma": gamma, "robust": robust}
    more |= {"remove_outliers": remove_outliers, "report": report, "credit": credit, "overwrite": overwrite}
    print_scores(fit(data, out, method=method, recipe=recipe, progress=show_progress, **more), as_json=as_json)


@app.command()
@takes_data
def evaluate(
    model: Annotated[Path, Argument(help="An ONNX model.")], data: "Data", as_json: JsonOption = False
) -> None:
    """Score a model on labelled data, or on lots of known germination."""
    from seedscope_trainer.workflows.jobs import evaluate

    print_scores(evaluate(model, data), as_json=as_json)


@app.command()
@takes_data
def stress(
    data: "Data",
    out: options.OutOption,
    method: Annotated[
        list[str] | None, Option(help=f"{_METHODS} and so on. Repeatable. [default: lda, linear-svm]")
    ] = None,
    features: FeaturesOption = None,
    preset: PresetOption = None,
    preprocess: PreprocessOption = None,
    width: options.BinOption = None,
    seed: SeedOption = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Add wrong labels and noise and cut the data, to see whether a method overfits and wants more data."""
    from seedscope_trainer.workflows.problems import Recipe
    from seedscope_trainer.workflows.stress import stress

    recipe = Recipe(features=features, preset=preset, preprocess=preprocess, bin=width, seed=seed)
    result = stress(data, out, methods=method or (), recipe=recipe, overwrite=overwrite, progress=show_progress)

    def in_words() -> None:
        print_table(result["slopes"], ["manipulation", "spoiled", "method", "slope", "intercept", "p"], digits=3)
        print(*(f"{one['method']}: {one['verdict']}" for one in result["verdicts"]), sep="\n")

    _print(result, in_words, as_json=as_json)


@app.command()
@takes_data
def variety(
    data: "Data",
    out: options.OutOption,
    seed: SeedOption = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare PCA, kernel PCA, LLE and t-SNE on spectra, with and without Procrustes alignment."""
    from seedscope_trainer.workflows.variety import variety

    result = variety(data, out, seed=seed, overwrite=overwrite, progress=show_progress)
    columns = ["side", "preprocessing", "model", "right", "tested", "accuracy", "cross_validated", "shuffled_labels"]
    _print(
        result,
        lambda: print_table(result["table"], columns[not result["table"][0]["side"] :], digits=3),
        as_json=as_json,
    )


@app.command()
@takes_data
def leds(
    data: "Data",
    led: Annotated[
        list[float] | None, Option(metavar="NM", help="An LED on offer. Repeatable. [default: common ones]")
    ] = None,
    count: Annotated[int, Option(min=1, help="How many to choose.")] = 6,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Choose LEDs from spectra, and see what balanced accuracy they lose against the whole spectrum."""
    from seedscope_trainer.workflows.leds import leds

    result = leds(data, offered_nm=led or (), count=count, seed=seed, progress=show_progress)
    columns = list(result["sides"][0])[not result["sides"][0]["side"] :]
    _print(result, lambda: print_table(result["sides"], columns, digits=3), as_json=as_json)


@app.command()
@takes_data
def review(
    data: "Data",
    out: options.OutOption,
    method: Annotated[str | None, Option(help=f"{_METHODS} and so on. [default: the best]")] = None,
    features: FeaturesOption = None,
    count: Annotated[int, Option(min=1, max=2000, help="How many seeds to list.")] = 60,
    seed: SeedOption = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """List the seeds whose labels are most in doubt, with pictures."""
    from seedscope_trainer.workflows.problems import Recipe
    from seedscope_trainer.workflows.review import review

    recipe = Recipe(features=features, seed=seed)
    result = review(data, out, method=method, recipe=recipe, count=count, overwrite=overwrite, progress=show_progress)
    words = (
        f"The model disputes {result['disputed']} of {result['seeds']} labels. Type corrections in {result['table']}."
    )
    _print(result, lambda: print(words), as_json=as_json)


@app.command()
@takes_data
def join(
    data: "Data",
    outcome: Annotated[Path, Option(help="A finished test's export or results folder, or a table of outcomes.")],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV table to write.")],
    plate: Annotated[
        str | None, Option(metavar="8x12", help="Tell wells from where the seeds lie on such a plate.")
    ] = None,
    lot: Annotated[str | None, Option(help="The lot's name. [default: the test's]")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Join seeds imaged dry to their later germination, by well or by position."""
    from seedscope_trainer.workflows.join import join

    result = join(data, outcome, out, plate=plate, lot=lot, overwrite=overwrite)
    _print(
        result,
        lambda: print(f"Wrote {out}: {result['viable']} of {result['seeds']} seeds are viable."),
        as_json=as_json,
    )


for command in fleet.COMMANDS:
    app.command()(command)


def _print(result: dict[str, Any], in_words: Callable[[], None], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result))
        return
    in_words()
    for line in [*result["notes"], *([f"Report: {result['report']}"] if "report" in result else [])]:
        print(line)


def main() -> None:
    run(app)
