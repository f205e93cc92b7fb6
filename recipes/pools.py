"""What the shipped models learn from, and in what shares."""

from facepad.methods.finetune.examples import Example
from facepad.methods.finetune.pools import Pool, with_recaptured, with_simulated

LIVE_SHARES = {
    ("webcam",): 0.34,
    ("people01",): 0.25,
    ("people03",): 0.22,
    ("door",): 0.09,
    ("portrait", "studio"): 0.07,
    ("phone",): 0.03,
}
"""By the start of the sources' names."""
OPEN_SHARES = {("people03",): 0.76, ("door",): 0.06, ("portrait", "studio"): 0.18}
PHOTOS = ("people03", "portrait", "studio")


def scene_pools(examples: list[Example]) -> list[Pool]:
    live, attacks, things = _kinds(examples)
    if not attacks:
        return with_simulated(live, [], amount=2.2)
    return with_simulated(live, [Pool(attacks, 0.55), Pool(things, 0.14)])


def texture_pools(examples: list[Example]) -> list[Pool]:
    live, attacks, things = _kinds(examples)
    if not attacks:
        return with_recaptured(live, [], amount=1)
    return with_recaptured(live, [Pool(attacks, 0.6), Pool(things, 1.0, anywhere=True)], 0.4)


def _kinds(examples: list[Example]) -> tuple[list[Pool], list[Example], list[Example]]:
    """Live faces, real attacks, and photos of things and of screens that show things."""
    things = [x for x in examples if x.group.startswith("scenes")]
    attacks = [x for x in examples if not x.live and not x.group.startswith("scenes")]
    live = [
        Pool(found, share, photos=names[0] in PHOTOS)
        for names, share in (LIVE_SHARES if attacks else OPEN_SHARES).items()
        if (found := [x for x in examples if x.live and x.group.startswith(names)])
    ]
    return live, attacks, things
