from fractions import Fraction

import numpy as np
import pytest
from heads import Person
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad.temporal.challenge import Challenge
from facepad.temporal.head import Head
from facepad.temporal.scripts import PACES, Move, scripts_for

FIRST = PACES[0]


def outcome(script, yaws, beat=FIRST.beat, rate=10):
    challenge = Challenge(script, beat, 0)
    for tick, yaw in enumerate(yaws, 1):
        if miss := challenge.update(tick / rate, yaw):
            return miss
        if challenge.is_done:
            return "done"
    return "running"


def following(script, pace, delay):
    challenge, person, yaws = Challenge(script, pace.beat, 0), Person(delay), []
    while not challenge.is_done:
        yaws.append(person(challenge.prompt, time := (len(yaws) + 1) / 10))
        assert challenge.update(time, yaws[-1]) is None
    return yaws


def answered(yaws, pace=FIRST):
    return [script for script in scripts_for(pace) if outcome(script, yaws, pace.beat) == "done"]


def test_the_chances_of_guessing_add_up_to_under_one_percent():
    assert sum(Fraction(1, len(set(scripts_for(pace)))) for pace in PACES) <= Fraction(1, 100)


@pytest.mark.parametrize("pace", set(PACES))
def test_every_script_has_two_turns_and_begins_no_other(pace):
    scripts = set(scripts_for(pace))
    assert min(map(len, scripts)) >= 3
    assert not {script[:end] for script in scripts for end in range(len(script))} & scripts


@pytest.mark.parametrize(("pace", "delay"), [(FIRST, 0.25), (FIRST, 1.2), (PACES[1], 2.2)])
def test_every_script_can_be_followed_and_its_recording_answers_no_other(pace, delay):
    for number, script in enumerate(scripts_for(pace)):
        yaws = following(script, pace, delay)
        if number % (pace.scripts // 4) == 0:
            assert answered(yaws, pace) == [script]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(0.1, 4), st.floats(0.05, 2), st.integers(-50, 50)), min_size=5))
def test_no_movement_answers_two_scripts(moves):
    times = np.cumsum([[hold, move, hold, move] for hold, move, _ in moves])
    yaws = np.ravel([[0, yaw, yaw, 0] for *_, yaw in moves])
    assert len(answered(np.interp(np.arange(150) / 10, times, yaws).tolist())) <= 1


@pytest.mark.parametrize("period", [1, 2, 3, 4, 6, 8])
def test_a_steady_swing_answers_none(period):
    assert not answered((40 * np.sin(2 * np.pi * np.arange(200) / 10 / period)).tolist())


@pytest.mark.parametrize(
    ("yaws", "expected"),
    [
        ([], "running"),
        ([0] * 17 + [15, 30], "done"),
        ([0] * 17 + [-15, -30], "wrong_way"),
        ([0] * 12 + [15, 30], "too_early"),
        ([0] * 30 + [15, 30], "too_late"),
        ([0] * 17 + [None] * 30, "too_late"),
        ([0, 15, 18, 0] + [0] * 13 + [15, 30], "done"),
    ],
)
def test_a_move_must_be_the_right_one_at_the_right_time(yaws, expected):
    assert outcome((Move(1, "turn_left"),), yaws) == expected


def test_a_picture_that_has_narrowed_too_much_has_not_turned():
    rest = Head(2, 1.0)
    assert Head(26, 0.85).turn_from(rest) == 24
    assert Head(26, 0.65).turn_from(rest) is None
