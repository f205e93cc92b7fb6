"""What the shipped models learn from, and in what shares."""

from facepad.methods.finetune.examples import Example
from facepad.methods.finetune.pools import Pool, with_recaptured, with_simulated

Shares = dict[tuple[str, ...], float]
"""Of the live faces, by the start of the sources' names."""
LIVE_SHARES: Shares = {
    ("webcam",): 0.38,
    ("people01",): 0.25,
    ("people03",): 0.15,
    ("door",): 0.11,
    ("portrait", "studio", "phone"): 0.11,
}
OPEN_SHARES: Shares = {("people03",): 0.76, ("door",): 0.06, ("portrait", "studio"): 0.18}


def scene_pools(examples: list[Example]) -> list[Pool]:
    live, (attacks, things) = _live(examples, LIVE_SHARES), _others(examples)
    if not attacks:
        return with_simulated(live, [Pool(things, 0.12)], amount=2.2)
    return with_simulated(live, [Pool(attacks, 0.55), Pool(things, 0.14)])


def texture_pools(examples: list[Example]) -> list[Pool]:
    live, (attacks, things) = _live(examples, LIVE_SHARES), _others(examples)
    return with_recaptured(live, [Pool(attacks, 0.7), Pool(things, 1.4, anywhere=True)])


def open_pools(examples: list[Example]) -> list[Pool]:
    """The open sources have no attack, and only the door's pictures look like a webcam's."""
    live = _live(examples, OPEN_SHARES, photos=("people03", "portrait"))
    return with_simulated(live, [], amount=2.2)


def _live(examples: list[Example], shares: Shares, photos: tuple[str, ...] = ()) -> list[Pool]:
    return [
        Pool(found, share, photos=names[0] in photos)
        for names, share in shares.items()
        if (found := [x for x in examples if x.live and x.group.startswith(names)])
    ]


def _others(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Real attacks, and photos of things and of screens that show things."""
    things = [x for x in examples if x.group.startswith("scenes")]
    return [x for x in examples if not x.live and not x.group.startswith("scenes")], things
