"""The gates' schedule, their process, and the rig file's part on them."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from gpiozero.pins.mock import MockFactory
from hypothesis import given
from hypothesis import strategies as st

from belts import CLEAN, REJECT, described
from seedscope.core.errors import RigError
from seedscope.rig.description import read_description
from seedscope.rig.gates import GateProcess
from seedscope.rig.outputs import PiWiring
from seedscope.simulation.board import Board
from seedscope.simulation.stepped import SteppedGates
from seedscope.sorting.schedule import MARGIN_S, Ending, Feeder, Keeper, Motion, Outcome, Overrun, Pulse, Rerun

LAYOUT = described([CLEAN | {"delay_ms": 0, "longest_ms": 100}, REJECT]).layout


def play(pulses, *, seconds=1.0, speed=lambda at_s: 1000):
    """At 1000 mm/s, a millimetre is a millisecond. Returns the times that pin 3 was on, and the outcomes."""
    gates, travel = SteppedGates(LAYOUT), 0
    reports = gates.exchange([Pulse(*span, 3, seed) for seed, span in enumerate(pulses)])
    while gates.now() < seconds:
        reports += gates.exchange([Motion(gates.now(), travel, now := speed(gates.now()))])
        gates.sleep(0.05)
        travel += now * 0.05
    reports += gates.close()
    edges = [round(at_s * 1000, 3) for at_s, pin, _ in gates.board.news() if pin == 3]
    outcomes = sorted(report for report in reports if isinstance(report, Outcome))
    return list(zip(edges[::2], edges[1::2], strict=True)), outcomes


def test_pulses_that_overlap_merge():
    spans, outcomes = play([(100, 120), (110, 135), (112, 118), (200, 220)])
    assert spans == [(100, 135), (200, 220)]
    assert [outcome.rerun for outcome in outcomes] == [None] * 4


def test_a_pulse_follows_a_change_of_speed_after_it_was_ordered():
    assert play([(300, 320)], speed=lambda at_s: 1000 if at_s < 0.09 else 500)[0] == [(500, 540)]


def test_a_pulse_past_its_deadline_is_dropped_whole():
    spans, outcomes = play([(-5, 60)])
    assert (spans, outcomes[0].rerun, outcomes[0].fired_s) == ([], Rerun.LATE, None)


def test_a_keeper_that_oversleeps_drops_what_expired_and_owns_up_to_a_late_close():
    now = [0.0]
    board = Board(now=lambda: now[0])
    with board.claim(LAYOUT) as (outputs, stopped):
        keeper = Keeper(LAYOUT, outputs, stopped=stopped, now=lambda: now[0])
    keeper.take([Motion(0, 0, 1000), Pulse(10, 30, 3, 1), Pulse(40, 90, 4, 2)])
    for now[0] in (0.01, 0.06):
        keeper.step()
    assert keeper.reports() == [Outcome(1, 0.01, 0.01, None), Overrun(3), Outcome(2, 0.04, None, Rerun.LATE)]
    assert [pin for _, pin, level in board.news() if level] == [3]


def test_a_solenoid_is_released_when_the_belt_halts_under_it():
    assert play([(90, 130)], speed=lambda at_s: 1000 * (at_s < 0.09))[0] == [(90, 190)]


@given(st.lists(st.tuples(st.integers(-50, 1500), st.integers(1, 130)), max_size=80))
def test_any_schedule_keeps_the_limits_and_accounts_for_every_seed(orders):
    pulses = [(start, start + length) for start, length in orders]
    spans, outcomes = play(pulses, seconds=1.7)
    assert [outcome.seed for outcome in outcomes] == list(range(len(pulses)))
    fired = [pulse for pulse, outcome in zip(pulses, outcomes, strict=True) if outcome.rerun is None]
    for start, end in fired:
        assert any(on <= start + MARGIN_S * 1000 and end <= off + 1e-3 for on, off in spans)
    for first, (on, off) in enumerate(spans):
        assert off - on <= 100.001
        assert all(any(start <= ms <= end for start, end in fired) for ms in range(int(on) + 1, int(off)))
        for last in range(first, len(spans)):
            assert sum(b - a for a, b in spans[first : last + 1]) <= 0.5 * (spans[last][1] - on) + 100.001


@pytest.mark.parametrize("fault", ["button", "silence"])
def test_a_halt_switches_everything_off_for_good(fault):
    gates = SteppedGates(LAYOUT)
    gates.exchange([Feeder(on=True), Motion(0, 0, 1000), Pulse(10, 90, 3, 1), Pulse(1500, 1520, 4, 2)])
    gates.sleep(0.02)
    assert gates.board.high() == [3, 26]
    if fault == "button":
        gates.board.press_stop()
    gates.sleep(0.006 if fault == "button" else 1)
    assert gates.board.high() == []
    now = gates.now()
    reports = gates.exchange([Feeder(on=True), Motion(now, 0, 1000), Pulse(0, 50, 3, 3)])
    gates.sleep(0.01)
    assert gates.board.high() == []
    assert {"button": Ending.BUTTON, "silence": Ending.SORTER}[fault] in reports
    assert [one.seed for one in reports if isinstance(one, Outcome) and one.rerun == Rerun.STOPPED] == [2, 3]


def eventually(check):
    for _ in range(3000):
        if check():
            return True
        time.sleep(0.01)
    return False


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_the_feeder_goes_off_when_the_gate_process_dies_or_hangs(number):
    gates = GateProcess(LAYOUT, board := Board())
    assert eventually(lambda: not gates.exchange([Feeder(on=True)]) and board.high() == [26])
    gates.process.send_signal(number)
    assert eventually(lambda: (Ending.ASKED if number == signal.SIGTERM else Ending.GATES) in gates.exchange([]))
    assert board.high() == []
    gates.close()
    assert gates.process.poll() is not None


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_the_feeder_goes_off_when_the_sorter_dies_or_hangs(number):
    board = Board()
    script = (
        "import sys, time, belts; from seedscope.rig.gates import GateProcess;"
        "from seedscope.simulation.board import Board; from seedscope.sorting.schedule import Feeder;"
        "gates = GateProcess(belts.described().layout, Board(sys.argv[1]))\n"
        "while True: gates.exchange([Feeder(on=True)]); time.sleep(0.02)"
    )
    with subprocess.Popen([sys.executable, "-c", script, board.path], cwd=Path(__file__).parent) as sorter:
        try:
            assert eventually(lambda: board.high() == [26])
            os.kill(sorter.pid, number)
            assert eventually(lambda: board.high() == [])
        finally:
            sorter.kill()


def test_on_a_pi_an_open_stop_loop_counts_as_pressed():
    factory = MockFactory()
    with PiWiring(factory).claim(LAYOUT) as (outputs, stopped):
        assert stopped()
        factory.pin(2).drive_low()
        outputs[26].on()
        assert not stopped()
        assert [pin for pin in LAYOUT.outputs if factory.pin(pin).state] == [26]


def test_pins_that_the_gate_process_cannot_claim_are_a_clear_error():
    with pytest.raises(RigError, match="python3-lgpio"):
        GateProcess(LAYOUT, PiWiring())


RIG = """
[belt]
lane_mm = 10
feeder_pin = 26
stop_pin = 2
[[gate]]
name = "clean"
pin = [9, 10]
classes = ["intact"]
clean = true
distance_mm = 100
[[gate]]
name = "reject"
pin = [11, 12]
classes = ["*"]
distance_mm = 130
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("clean = true", "", "needs a gate with clean = true"),
        ('["intact"]', '["intact", "Other"]', "gate clean is clean, so it takes only classes that are named"),
        ('["*"]', '["INTACT"]', "class intact is listed twice"),
        ("[11, 12]", "11", "gate reject needs 2 pins"),
        ("[11, 12]", "[11, 2]", "pin 2 is listed twice"),
        ("[11, 12]", "[11, 40]", "gate 2 pin 2: Input should be less than or equal to 27"),
        ("distance_mm = 130", "", "gate reject needs its distance_mm"),
        ('"reject"', '"Rerun"', "has the name of the bin at the belt's end"),
        ("stop_pin = 2", "", "belt stop_pin: Field required"),
    ],
)
def test_a_rig_file_that_could_missort_is_refused(tmp_path, old, new, message):
    (path := tmp_path / "rig.toml").write_text(RIG)
    assert read_description(path).pins == [26, 9, 10, 11, 12]
    path.write_text(RIG.replace(old, new))
    with pytest.raises(RigError, match=message):
        read_description(path)


def test_a_rig_file_may_be_in_any_letter_case(tmp_path):
    (path := tmp_path / "rig.toml").write_text(RIG.replace("[belt]", "[belt]\nmoves = 'left'"))
    clean = read_description(path)
    path.write_text(RIG.replace("[belt]", "[Belt]\nMOVES = 'Left'").replace("pin", "Pin"), encoding="utf-8-sig")
    assert read_description(path) == clean
