"""The recipe of the example models: `python -m seedscope_models.examples CROPS FOLDER`.

CROPS holds the public sets `soybean` and `wheat`, each with a folder per class.
"""

import sys
from pathlib import Path

from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.workflows.jobs import fit

SOYBEAN = "Lin et al. 2023, Data in Brief 48:109300, CC BY 4.0."
WHEAT = "deepakrana47/Wheat-quality-detector-2 on GitHub, MIT licence."


def rebuild(crops: Path, folder: Path) -> None:
    recipes = {
        "soybean-purity": (Data([crops / "soybean"], target="intact"), "simca", SOYBEAN),
        "soybean-classes": (Data([crops / "soybean"]), "svm", SOYBEAN),
        "wheat-classes": (Data([crops / "wheat"], group_pattern="(.*)_"), "svm", WHEAT),
    }
    for name, (data, method, credit) in recipes.items():
        result = fit(data, folder / f"{name}.onnx", method=method, credit=credit, overwrite=True)
        Path(result["report"]).unlink()
        print(f"{name}: balanced accuracy {result['balanced_accuracy']:.3f}, holding out {result['held_out']}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    rebuild(*map(Path, sys.argv[1:]))
