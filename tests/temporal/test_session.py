import random

import msgspec
import numpy as np
import pytest
from heads import MODEL, SKINS, Person, head
from scripted import picture

import facepad
from facepad import InputError


def play(camera=head, person=None, rate=5, seed=1, **options):
    """Every state of a session. `camera` draws a yaw at a time, or gives None to send nothing."""
    session, person, states = MODEL.session(seed=seed, **options), person or Person(), []
    while session.state.status == "running":
        time = len(states) / rate
        frame = camera(person(session.state.prompt, time), time)
        states.append(session.state if frame is None else session.update(frame, time=time))
    return states


def during(start, end, **changes):
    return lambda yaw, time: head(yaw, time, **changes if start <= time < end else {})


def advice(states):
    return {reason for state in states[:-1] for reason in state.reasons}


@pytest.mark.parametrize("rate", [3, 5, 30])
@pytest.mark.parametrize("seed", range(3))
def test_a_willing_person_passes_and_only_then_is_true(rate, seed):
    *running, last = states = play(rate=rate, seed=seed)
    assert (last.status, last.prompt, last.reasons, bool(last)) == ("passed", None, (), True)
    assert not any(state or state.best_frame for state in running)
    assert not advice(states)
    assert (progress := [state.progress for state in states]) == sorted(progress)
    assert abs(MODEL.check(last.best_frame.rgb).faces[0].yaw) <= 15
    assert MODEL.check(last.best_frame.rgb).faces[0].box_xyxy == last.best_frame.box_xyxy
    assert len(msgspec.json.encode(last)) < 300


def test_the_script_comes_from_the_system_unless_seeded():
    def prompts(seed):
        random.seed(0)
        return tuple(state.prompt for state in play(seed=seed))

    assert prompts(4) == prompts(4)
    assert len({prompts(None) for _ in range(5)}) > 1


@pytest.mark.parametrize(
    ("person", "reason"),
    [(Person(sign=-1), "wrong_way"), (Person(sign=0), "too_late"), (Person(4), "too_late")],
)
def test_three_misses_fail(person, reason):
    last = play(person=person)[-1]
    assert (last.status, last.reasons[0], last.best_frame) == ("failed", reason, None)


def test_a_slow_person_passes_at_a_slower_pace():
    states = play(person=Person(1.8))
    assert states[-1]
    assert advice(states) == {"too_late"}


def test_a_mirrored_camera_must_be_declared():
    def mirror(yaw, time):
        return head(yaw, time)[:, ::-1]

    assert play(mirror, mirrored=True)[-1]
    assert play(mirror)[-1].reasons == ("wrong_way",)


def test_a_recording_passes_only_its_own_session():
    frames = []
    assert play(lambda *pose: frames.append(head(*pose)) or frames[-1])[-1]

    def replayed(seed):
        session = MODEL.session(seed=seed)
        return any(session.update(frame, time=at / 5) for at, frame in enumerate(frames))

    assert [seed for seed in range(12) if replayed(seed)] == [1]


@pytest.mark.parametrize("challenge", ["turn", "none"])
@pytest.mark.parametrize("rate", [5, 30])
@pytest.mark.parametrize(
    ("camera", "reason"),
    [
        (during(0, 99, kind="A"), "attack"),
        (during(0.7, 99, other=True), "person_changed"),
        (during(1, 1.2, other=True), "person_changed"),
        (lambda yaw, time: head(), "frozen"),
        (lambda yaw, time: head(0, min(time, 0.6)), "frozen"),
    ],
)
def test_what_fails_a_session(camera, reason, rate, challenge):
    last = play(camera, rate=rate, challenge=challenge)[-1]
    assert (last.status, last.reasons, bool(last)) == ("failed", (reason,), False)


def test_turns_that_are_not_judged_live_do_not_count():
    for kind in "A?":
        assert not play(lambda yaw, time, k=kind: head(yaw, time, k if abs(yaw) > 15 else "L"))[-1]


def test_a_cut_during_a_turn_fails():
    states = play(lambda yaw, time: head(yaw, time, other=abs(yaw) > 15))
    assert states[-1].reasons == ("person_changed",)


@pytest.mark.parametrize("start", [0, 0.6])
def test_one_who_fades_into_another_does_not_give_the_best_frame(start):
    def camera(yaw, time):
        share = min(max(time - start, 0) / 1.5, 1)
        mixed = (1 - share) * head(yaw, time) + share * head(yaw, time, other=True)
        return mixed.astype(np.uint8)

    states = play(camera, rate=10)
    if start:  # The first person had begun the challenge.
        assert states[-1].reasons == ("person_changed",)
    else:
        assert not states[-1] or states[-1].best_frame.time > 1.5


@pytest.mark.parametrize("kind", ".?")
def test_a_change_of_person_cannot_hide_in_a_gap(kind):
    def camera(yaw, time):
        return head(yaw, time, kind if 1 <= time < 2.4 else "L", other=time >= 1.6)

    assert play(camera)[-1].reasons == ("person_changed",)


@pytest.mark.parametrize(
    ("camera", "reason"),
    [
        (during(0, 9, width=40), "face_too_small"),
        (during(0, 9, kind="?"), "blurred"),
        (during(0, 9, kind="."), "no_face"),
        (lambda yaw, time: head(yaw, time) // (255 if time < 9 else 1), "too_dark"),
    ],
)
def test_a_poor_picture_gets_advice_and_waits(camera, reason):
    states = play(camera)
    assert states[-1]
    assert advice(states) == {reason}


@pytest.mark.parametrize("challenge", ["turn", "none"])
@pytest.mark.parametrize(
    "camera",
    [
        during(1, 4, kind="."),
        during(1, 4, kind="?"),
        lambda yaw, time: None if 1 <= time < 4 else head(yaw, time),
    ],
)
def test_time_that_nobody_judged_undoes_all_before_it(camera, challenge):
    states = play(camera, challenge=challenge)
    assert states[-1].best_frame.time >= 4
    assert states[20].progress == 0
    assert len(states) >= 5 * (4 + 1.8)


def test_rare_frames_never_pass():
    last = play(rate=0.8, challenge="none")[-1]
    assert (last.status, last.reasons[0]) == ("expired", "timed_out")


def test_a_burst_of_frames_is_no_time():
    session = MODEL.session(challenge="none")
    assert not any(session.update(head(0, at), time=at / 1000) for at in range(300))


@pytest.mark.parametrize("kind", "LA")
def test_a_face_in_the_background_neither_fails_it_nor_is_in_the_best_frame(kind):
    best = play(lambda yaw, time: head(yaw, time, beside=kind, size=(360, 240)))[-1].best_frame
    assert [
        face.box_xyxy for face in MODEL.check(best.rgb).faces if face.verdict != "undecided"
    ] == [best.box_xyxy]
    assert not (best.rgb[:, 250:] == SKINS[kind]).all(axis=2).any()


def test_a_live_face_cannot_vouch_for_a_larger_photo():
    last = play(lambda yaw, time: head(yaw, time, "A", beside="L", size=(360, 240)))[-1]
    assert last.reasons == ("attack",)


def test_without_a_challenge_nobody_is_asked_to_turn():
    states = play(lambda yaw, time: head(20, time), challenge="none")
    assert states[-1]
    assert {state.prompt for state in states} == {"face_forward", None}


def test_the_best_frame_is_right_for_a_reused_buffer_and_for_files():
    buffer = head()

    def reusing(yaw, time):
        buffer[:] = head(yaw, time)
        return buffer

    expected = play()[-1].best_frame.rgb
    assert np.array_equal(play(reusing)[-1].best_frame.rgb, expected)
    assert np.array_equal(play(lambda *pose: picture(head(*pose)))[-1].best_frame.rgb, expected)


def test_bad_input_is_refused_and_changes_nothing():
    with pytest.raises(InputError, match="'turn' or 'none'"):
        MODEL.session(challenge="nod")
    session = MODEL.session(challenge="none")
    for at in range(10):
        state = session.update(head(0, at / 5), time=at / 5)
        if not state:
            for frame, time in [(head(), at / 5 - 1), (head(), float("nan")), (b"junk", 30)]:
                with pytest.raises(InputError):
                    session.update(frame, time=time)
    assert state
    assert session.update(head(kind="A"), time=99) is state


def test_the_shipped_model_does_not_take_a_moving_photo_for_a_turning_head(portrait):
    session = facepad.load("fast").session()
    for at in range(25):
        state = session.update(np.roll(portrait, round(20 * np.sin(at / 3)), axis=1), time=at / 5)
        assert not state.progress
