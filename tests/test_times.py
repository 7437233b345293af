from datetime import UTC, datetime

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedscope.core.errors import InputError
from seedscope.core.units import duration_h
from seedscope.files.names import parse_name
from seedscope.files.photos import find_photos
from seedscope.files.series import group_photos, time_series
from seedscope.files.sheet import parse_sowing


def series_of(folder, names, *, exif=(), interval_h=None):
    for index, name in enumerate(names):
        tags = PIL.Image.Exif()
        if exif and exif[index]:
            tags.get_ifd(0x8769).update({0x9003: exif[index][:19], 0x9011: exif[index][19:]})
        (folder / name).parent.mkdir(exist_ok=True)
        PIL.Image.new("RGB", (40, 40)).save(folder / name, exif=tags)
    groups = group_photos(find_photos([folder])[0], root_name="root")
    return {name: time_series(name, photos, interval_h=interval_h)[0] for name, photos in groups.items()}


@pytest.mark.parametrize(
    ("name", "stamp", "stem"),
    [
        ("lotA7_2019-05-14 09-12-40_top_0", datetime(2019, 5, 14, 9, 12, 40), "lotA7_top_0"),
        ("b-2020-03-02 04_16_23-VIS0", datetime(2020, 3, 2, 4, 16, 23), "b_VIS0"),
        ("cam2_21-04-09-16:45_p3", datetime(2021, 4, 9, 16, 45), "cam2_p3"),
        ("plate1-20190514-091240-night", datetime(2019, 5, 14, 9, 12, 40), "plate1"),
        ("48_A2_WIN_20230915_11_12_39_Pro", datetime(2023, 9, 15, 11, 12, 39), "48_A2_WIN_Pro"),
        ("PXL_20241215_135922123", datetime(2024, 12, 15, 13, 59, 22), "PXL"),
        ("Image 2024-12-15 at 1.59.22 PM", datetime(2024, 12, 15, 13, 59, 22), ""),
        ("d_2024-10-27T01:30:00Z", datetime(2024, 10, 27, 1, 30, tzinfo=UTC), "d"),
        ("d_1700000000", datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC), "d"),
        ("d3_2024-03-01", datetime(2024, 3, 1), "d3"),
        ("d_25.03.2024", datetime(2024, 3, 25), "d"),
        ("zm1_11_img001", None, "zm1_11_img001"),
        ("rice_N7-1-2A-1", None, "rice_N7-1-2A-1"),
    ],
)
def test_times_in_names(name, stamp, stem):
    parsed = parse_name(name)
    assert (parsed.stamp, parsed.stem(numbered=False)) == (stamp, stem)


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2098, 1, 1)),
    st.sampled_from(["%Y%m%d_%H%M%S", "%Y-%m-%d %H-%M-%S", "%Y%m%d%H%M%S", "%Y_%m_%d_%H_%M_%S", "%y-%m-%d-%H:%M:%S"]),
    st.sampled_from(["", "lot7_", "dish A ", "cam2-"]),
)
def test_any_moment_is_read_back(moment, spelling, prefix):
    assert parse_name(f"{prefix}{moment:{spelling}}_top").stamp == moment.replace(microsecond=0)


def test_one_series_for_each_subfolder_and_stem(tmp_path):
    found = series_of(tmp_path, ["a_img1.jpg", "a_img2.PNG", "b_img1.jpg", "c/IMG_9.jpg", "c/IMG_10.jpg"])
    assert {name: [photo.name for photo in one.photos] for name, one in found.items()} == {
        "a": ["a_img1.jpg", "a_img2.PNG"],
        "b": ["b_img1.jpg"],
        "c": ["c/IMG_9.jpg", "c/IMG_10.jpg"],
    }
    assert found["a"].hours is None


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["p1_20240301_0900", "p2_20240301_0901", "p1_20240302_0900"], {"p1": [0, 24], "p2": [0]}),
        (["f001_20240301_0900", "f002_20240301_0930"], {"f": [0, 0.5]}),
        (["day1_dish1", "day3_dish1", "day1_dish2"], {"dish1": [24, 72], "dish2": [24]}),
        (["a_12h", "a_100h"], {"a": [12, 100]}),
        (["a_01-02-2024", "a_02-02-2024"], {"a": [0, 24]}),
        (["a_02-12-2024", "a_02-13-2024"], {"a": [0, 24]}),
    ],
)
def test_hours_from_names(tmp_path, names, expected):
    found = series_of(tmp_path, [f"{name}.jpg" for name in names])
    assert {name: one.hours for name, one in found.items()} == expected


def test_the_interval_counts_per_unit_of_the_last_number_and_overrides_exif(tmp_path):
    stamps = ["2024:03:01 09:00:00", "2024:03:02 09:00:00"]
    (one,) = series_of(tmp_path, ["z_img001.jpg", "z_img006.jpg"], exif=stamps, interval_h=0.5).values()
    assert one.hours == [0, 2.5]
    assert one.hours_since(datetime(2024, 3, 1, 6)) == one.hours_since(3.0) == [3, 5.5]
    with pytest.raises(InputError, match="after the first photo"):
        one.hours_since(datetime(2024, 3, 5))


def test_exif_orders_photos_and_survives_the_end_of_summer_time(tmp_path):
    stamps = ["2024:10:27 02:15:00+01:00", "2024:10:27 02:45:00+02:00"]
    (one,) = series_of(tmp_path, ["IMG_0001.jpg", "IMG_9999.jpg"], exif=stamps).values()
    assert (one.hours, one.photos[0].name) == ([0, 0.5], "IMG_9999.jpg")


@pytest.mark.parametrize("stamps", [["2024:03:01 09:00:00", None], ["2000:01:01 00:00:00"] * 2])
def test_exif_that_does_not_time_every_photo_gives_frames(tmp_path, stamps):
    assert series_of(tmp_path, ["a1.jpg", "a2.jpg"], exif=stamps)["a"].hours is None


def test_durations():
    assert [duration_h(text) for text in ["30m", "1,5 h", "1d 12h", "90 Seconds"]] == [0.5, 1.5, 36, 0.025]
    for text in ["30", "", "-2h", "2 fortnights"]:
        with pytest.raises(InputError, match="not a duration"):
            duration_h(text)


def test_sowing_dates_are_never_guessed():
    assert parse_sowing(["02/03/2024", "14/03/2024", "2h", ""]) == [
        datetime(2024, 3, 2),
        datetime(2024, 3, 14),
        2,
        None,
    ]
    assert parse_sowing(["2024-03-02 09:30"]) == parse_sowing(["2 March 2024 9:30"]) == [datetime(2024, 3, 2, 9, 30)]
    with pytest.raises(InputError, match="day-month or month-day"):
        parse_sowing(["02/03/2024"])
    with pytest.raises(InputError, match="not a whole date"):
        parse_sowing(["09:30"])
