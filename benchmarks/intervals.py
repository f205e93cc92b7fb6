"""How often the 95% intervals hold the truth, for simulated people with 5 to 60 frames each."""

import numpy as np
from scipy.stats import norm

from facepad import metrics

TRIALS = 200
FIGURES = ("bpcer", "acer", "eer", "auc")


def people_differ(
    random: np.random.Generator, people: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """Live scores, their true share below 0, and the true AUC against their mirror image."""
    own = random.normal(size=people.max() + 1)[people]
    scores = 1.5 + (own + random.normal(size=people.size)) / np.sqrt(2)
    return scores, norm.cdf(-1.5), norm.cdf(3 / np.sqrt(2))


def few_always_fail(
    random: np.random.Generator, people: np.ndarray
) -> tuple[np.ndarray, float, float]:
    fails = (random.random(people.max() + 1) < 0.1)[people] | (random.random(people.size) < 0.005)
    return np.where(fails, -1.0, 1.0), 1 - 0.9 * 0.995, 0.9 * 0.995


def main() -> None:
    random = np.random.default_rng(0)
    print(f"{'':16}{'people':>7}", *(f"{name:>7}" for name in FIGURES))
    for world in (people_differ, few_always_fail):
        for count in (4, 8, 30, 100):
            covered = []
            for _ in range(TRIALS):
                people = np.repeat(np.arange(count), random.integers(5, 61, count))
                (live, rate, auc), (attacks, _, _) = world(random, people), world(random, people)
                found = metrics.confidence_intervals(live, {"": -attacks}, 0, people, {"": people})
                ends = np.array([getattr(found, name) for name in FIGURES])
                truth = np.array([rate, rate, rate, auc])
                covered.append((ends[:, 0] <= truth) & (truth <= ends[:, 1]))
            print(f"{world.__name__:16}{count:7}", *(f"{x:7.1%}" for x in np.mean(covered, axis=0)))


if __name__ == "__main__":
    main()
