"""Fetching what is new from an instrument. Each file lands whole, so a pull that breaks off goes on where it was."""

from pathlib import Path

from seedscope.core.saving import save
from seedscope_trainer.fleet.home import Home, file_stem
from seedscope_trainer.fleet.labels import Dish, InUse, Reviewed, write_labels
from seedscope_trainer.fleet.link import Link, RefusedError


def pull(home: Home, link: Link) -> None:
    tests, photos, faults = 0, 0, []
    for test in map(Reviewed.model_validate, link.get("/tests").json()):
        path = home.tests / f"{test.uid}.json"
        if path.exists() and Reviewed.model_validate_json(path.read_bytes()).revision == test.revision:
            continue
        try:
            test.dishes = list(map(Dish.model_validate, link.get(f"/tests/{test.uid}/labels").json()))
            for photo in (photo for dish in test.dishes for photo in dish.photos):
                if not (home.photos / photo.file).exists():
                    save(
                        home.photos / photo.file, link.download(f"/tests/{test.uid}/photos/{photo.frame}", photo.sha256)
                    )
                    photos += 1
        except RefusedError as error:
            faults.append(f"{error} Test {test.uid} is left for next time.")
        else:
            save(path, test.model_dump_json().encode())
            tests += 1
    for species, dishes in home.dishes().items():
        write_labels(dishes, home.labels / f"{file_stem(species)}.csv")
    for text in [*faults, f"{link.name}: pulled {tests} changed tests and {photos} new photos."]:
        home.log(text)


def model_in_use(home: Home, link: Link, species: str) -> tuple[InUse, Path]:
    model = InUse.model_validate(link.get("/in-use", species=species).json())
    if not (path := home.models / f"{model.sha256}.onnx").exists():
        save(path, link.download(f"/models/{model.sha256}", model.sha256))
    return model, path
