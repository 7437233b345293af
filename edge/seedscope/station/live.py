"""The live view: a picture, the seeds and dishes in it, and how sharp it is."""

from dataclasses import dataclass

from seedscope.core.arrays import Points
from seedscope.core.flags import Flag
from seedscope.core.hardware import Subject
from seedscope.files.photos import as_colour
from seedscope.germination.following import Follower
from seedscope.germination.sighting import sight
from seedscope.model.card import GERMINATION
from seedscope.model.finder import shipped_mapper
from seedscope.reports.pictures import jpeg, overlay, whole_picture
from seedscope.station.instrument import Instrument
from seedscope.station.runs import under_the_camera
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.quality import sharpness

_DETAIL_PX = 320


@dataclass(frozen=True)
class DishView:
    number: int
    rim: Points | None
    seeds: list[Points]


@dataclass(frozen=True)
class Glance:
    jpeg: bytes
    size: tuple[int, int]
    detail: bytes
    """A few pixels at full size, to focus by."""
    sharpness: float
    dishes: list[DishView] | None
    flags: Flag


def glance(instrument: Instrument, light: str, subject: Subject, *, find: bool) -> Glance:
    instrument.photographer.check_light(light)
    run = under_the_camera(instrument.store)
    with instrument.imager.reserved(instrument.photographer.subject(run) if run else subject):
        image = as_colour(instrument.imager.take(light))
    photo, dishes, flags = Pyramid(image), None, Flag(0)
    x, y = (side // 2 for side in photo.size)
    if find:
        with instrument.vision:
            scorer = instrument.shelf.scorer(instrument.shelf.pin(GERMINATION, GERMINATION, instrument.act("")).sha256)
            follower, sighting = Follower(), sight(image, shipped_mapper(), scorer)
            flags = follower.add(0, sighting)
            views = [(dish.number or 1, overlay(dish, dish.tracker.history())) for dish in follower.dishes]
        dishes = [DishView(number, view.rim, [*view.seeds.values()]) for number, view in views]
        if len(centres := sighting.seeds.centres[sighting.seeds.sure]):
            x, y = map(int, centres[abs(centres - (x, y)).sum(axis=1).argmin()])
    left, top = max(x - _DETAIL_PX // 2, 0), max(y - _DETAIL_PX // 4, 0)
    detail = jpeg(image[top : top + _DETAIL_PX // 2, left : left + _DETAIL_PX])
    return Glance(whole_picture(photo), photo.size, detail, sharpness(image), dishes, flags)
