"""Measure liveness sessions with simulated users, who play `phone02`'s live clips.

No model learns from these clips. Each frame is judged once and its faces are reused, except in the
last measurement, which goes through the real service.
"""

import os
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice, permutations
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import numpy as np
from corpus import corpus_parser, read_corpus
from session_load import through_the_service
from session_users import Player, Reel, Shot, User, bent, moved, rolled, tilted, to_and_fro

import facepad
from facepad.media.discovery import is_video
from facepad.media.video import sample_frames
from facepad.temporal.challenge import Challenge
from facepad.temporal.fades import Fades
from facepad.temporal.scripts import PACES, scripts_for

CHANCE = random.Random(0)
MOST = 2000
"""Tries for one row of the table."""
MISSES = {"wrong_way", "too_early", "too_late", "face_lost"}


class Outcome(NamedTuple):
    state: facepad.SessionState
    seconds: float
    tries: int
    shots: list[Shot]


def run(model: facepad.Model, player: Player, rate: float) -> Outcome:
    shots: list[Shot] = []
    seed, tries = CHANCE.getrandbits(64), 1
    session = facepad.Session(lambda *_: shots[-1][1], model.threshold, seed=seed)
    while (before := session.state).status == "running":
        shots.append(player(before, now := len(shots) / rate))
        state = session.update(shots[-1][0], time=now)
        missed = MISSES.intersection(state.reasons) and not MISSES.intersection(before.reasons)
        tries += bool(missed)
    return Outcome(session.state, now, tries, shots)


def report(name: str, outcomes: Iterable[Outcome]) -> list[Outcome]:
    every = list(islice(outcomes, MOST))
    passed = [one for one in every if one.state]
    cells = [f"{len(passed)} of {len(every)}", ""]
    if len(passed) > 1:
        seconds, at_once = [one.seconds for one in passed], sum(one.tries == 1 for one in passed)
        cells[0] += f", {at_once} with no miss"
        cells[1] = f"{median(seconds):.1f}, {quantiles(seconds, n=20)[-1]:.1f}"
    ends = Counter(one.state.reasons[0] for one in every if not one.state).most_common()
    print(
        f"| {name} | {' | '.join(cells)} | {', '.join(f'{k} {n}' for k, n in ends)} |", flush=True
    )
    return passed


def looped(shots: Sequence[Shot], rate: float, start: float = 0) -> Player:
    """Forwards, then backwards, so that it never jumps."""
    frames = [*shots, *shots[-2:0:-1]]
    return lambda _, now: frames[round((start + now) * rate) % len(frames)]


def cut(first: Reel, second: Reel, fade: float = 0) -> Player:
    """Two people follow the prompts alike. The picture changes once a turn is asked."""
    seed, wait, cut_at = CHANCE.random(), CHANCE.uniform(0, 2), None
    users = [User(reel, random.Random(seed)) for reel in (first, second)]

    def play(state: facepad.SessionState, now: float) -> Shot:
        nonlocal cut_at
        if cut_at is None and state.prompt != "face_forward":
            cut_at = now + wait
        old, new = (user(state, now) for user in users)
        if cut_at is None or now < cut_at:
            return old
        if now >= cut_at + fade:
            return new
        share = (now - cut_at) / fade
        mixed = (1 - share) * old[0] + share * new[0]
        return mixed.astype(np.uint8), (new if share > 0.5 else old)[1]

    return play


def answers(yaws: Iterator[float]) -> bool:
    """Whether yaws at 10 a second answer one of three tries, with every other check waived.

    Each try starts as soon as the head faces forward.
    """
    timed = enumerate(yaws)
    for pace in PACES:
        tick = next((tick for tick, yaw in timed if abs(yaw) < 8), 0)
        challenge = Challenge(CHANCE.choice(scripts_for(pace)), pace.beat, tick / 10)
        for tick, yaw in timed:
            if challenge.update(tick / 10, yaw):
                break
            if challenge.is_done:
                return True
    return False


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    model, corpus = facepad.load(arguments.model), read_corpus(arguments.lists, arguments.data)
    paths = {
        source: [e.path for e in corpus if e.source == source and is_video(e.path)]
        for source in ("phone02", "phone03")
    }
    print("| Simulated | Passed | Seconds: median, 95th percentile | Why the rest ended |")
    print("|---|---|---|---|")
    live = [Reel.of_clip(path, model).trimmed() for path in paths["phone02"]]
    measure_people(model, live)
    measure_forgeries(model, live)
    measure_changes(model, live)
    measure_replays(model, [Reel.of_clip(path, model).thinned(6) for path in paths["phone03"]])
    count_false_fades([e.path for e in corpus if e.label == "bona_fide" and is_video(e.path)])
    print(f"\n{through_the_service(arguments.model, [User(reel, CHANCE) for reel in live])}")
    print(f"This took {sum(os.times()[:4]):.0f} seconds of processor time.")


def measure_replays(model: facepad.Model, replays: list[Reel]) -> None:
    players = (
        looped([*map(reel.shot, range(len(reel.frames)))], reel.rate, start)
        for reel in replays
        for start in np.linspace(0, 15, 50)
    )
    report("A `phone03` replay, from any point", (run(model, one, 10) for one in players))
    ordered = (run(model, User(reel, CHANCE), 10) for reel in replays * 50)
    report("The same, played to order", ordered)


def measure_people(model: facepad.Model, live: list[Reel]) -> None:
    def users(count: int, rate: float, delay: float = 0.5) -> Iterator[Outcome]:
        return (run(model, User(reel, CHANCE, delay), rate) for reel in islice(cycle(live), count))

    report("A willing user, 30 frames a second", users(180, 30))
    passed = report("A willing user, 5 frames a second", users(450, 5))
    report("A slow user, 5 frames a second", users(90, 5, delay=1.0))
    again = (run(model, looped(one.shots, 5), 5) for one in cycle(passed))
    report("A recording of a passed session, looped", again)


def measure_forgeries(model: facepad.Model, live: list[Reel]) -> None:
    each = min(MOST, 1000)
    passes = {
        (period, pause): sum(
            answers(to_and_fro(reel, period, pause, CHANCE.random()))
            for reel in islice(cycle(live), each)
        )
        for period in (1, 2, 3, 4, 5, 6, 7, 8, 11, 14)
        for pause in (0, 0.6)
    }
    (period, _), most = max(passes.items(), key=lambda item: item[1])
    total = f"{sum(passes.values())} of {each * len(passes)}"
    total += f"; at most {most} of {each} ({period} s)"
    print(f"| To and fro at {len(passes)} paces | {total} | | |")

    for warp in (moved, tilted, bent, rolled):
        stills = (Reel.of_still(reel.frames[reel.swing[1]], model, warp) for reel in live)
        outcomes = (
            run(model, User(still, CHANCE), rate) for still in stills for rate in (5, 30) * 3
        )
        report(f"A still, {warp.__name__}", (one._replace(shots=[]) for one in outcomes))


def measure_changes(model: facepad.Model, live: list[Reel]) -> None:
    pairs = list(permutations([reel.centred() for reel in live], 2))
    for rate in (5, 30):
        cuts = (run(model, cut(*pair), rate) for pair in pairs * 3)
        report(f"A cut to another person, {rate} frames a second", cuts)
    for seconds in (1, 3):
        fades = (run(model, cut(*pair, fade=seconds), 10) for pair in pairs * 2)
        report(f"A {seconds} s fade to another person", fades)


def count_false_fades(clips: Sequence[Path]) -> None:
    def has_fade(clip: Path) -> bool:
        fades = Fades()
        return any(fades.update(one.rgb, one.time) for one in sample_frames(clip, 10, enough=640))

    print(f"\nA fade is seen in {sum(map(has_fade, clips))} of {len(clips)} real live clips.")


if __name__ == "__main__":
    main()
