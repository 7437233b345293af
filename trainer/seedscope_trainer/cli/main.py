"""The `seedscope-trainer` command."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seedscope.cli.output import JsonOption, OverwriteOption, make_app, print_table, run
from seedscope.core.errors import InputError, SeedscopeError

app = make_app("Fit and evaluate models for Seedscope.")

DataArgument = Annotated[list[Path], Argument(help="Folders of labelled photos, or label tables.")]
TargetOption = Annotated[str | None, Option(metavar="CLASS", help="The VOC or YOLO class of germinated seeds.")]

_SCORES = ["accuracy", "balanced_accuracy", "roc_area"]


@app.command()
def fit(
    data: DataArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The ONNX model to write.")],
    method: Annotated[str | None, Option(help="lda, svm or knn. [default: the best]")] = None,
    features: Annotated[
        str | None, Option(help="embedding, classical, traits, histograms or components. [default: the best]")
    ] = None,
    target: TargetOption = None,
    group: Annotated[str | None, Option(metavar="COL", help="The label table's column that names dishes.")] = None,
    group_pattern: Annotated[str | None, Option(metavar="REGEX", help="Finds the dish in a photo's name.")] = None,
    credit: Annotated[str, Option(help="Who made the data, for the model's card.")] = "",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Fit a germination model to your own labels, validated on held-out dishes."""
    _require_extra()
    from seedscope_trainer.datasets.seeds import load_seeds
    from seedscope_trainer.methods.classifiers import candidates
    from seedscope_trainer.workflows.germination import fit

    if out.exists() and not overwrite:
        raise InputError(f"{out} exists already. Choose another --out, or add --overwrite to replace it.")
    choices = candidates(method, features)
    result = fit(load_seeds(data, target=target, group=group, group_pattern=group_pattern), out, choices, credit=credit)
    if not as_json:
        shipped = {"method": "shipped model", "features": "", **result["shipped"]}
        print_table([*result["candidates"], shipped], ["method", "features", *_SCORES], digits=3)
        print(f"Wrote {out}: {result['method']} on {result['features']}. On held-out dishes:")
    _print(result, as_json=as_json)


@app.command()
def evaluate(
    model: Annotated[Path, Argument(help="An ONNX model.")],
    data: DataArgument,
    target: TargetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a model on labelled photos."""
    _require_extra()
    from seedscope_trainer.datasets.seeds import load_seeds
    from seedscope_trainer.workflows.germination import evaluate

    _print(evaluate(model, load_seeds(data, target=target)), as_json=as_json)


def _print(result: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result))
        return
    print_table([result], [*_SCORES, "seeds", "germinated", "dishes", "not_found"], digits=3)
    for note in result["notes"]:
        print(note)


def _require_extra() -> None:
    if not all(map(find_spec, ("sklearn", "skl2onnx", "onnx", "yaml"))):
        raise SeedscopeError(
            "The trainer's libraries are missing. In Seedscope's folder, run: pip install '.[trainer]'"
        )


def main() -> None:
    run(app)
