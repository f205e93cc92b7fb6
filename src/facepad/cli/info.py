"""`facepad info`."""

from typing import Annotated

import typer

from facepad.cli.common import printable


def info(
    model: Annotated[str, typer.Argument(help="default, fast, or a model file.")] = "default",
    as_json: Annotated[bool, typer.Option("--json", help="Print the card as JSON.")] = False,
) -> None:
    """Show a model's card: training data, terms, thresholds and measured errors."""
    import msgspec

    from facepad.model.loading import load

    loaded = load(model)
    card = loaded.card
    if as_json:
        fields = msgspec.structs.asdict(card) | {"thresholds": loaded.thresholds}
        del fields["trained_on"], fields["calibrated_on"]
        print(msgspec.json.encode(fields | {"threshold": loaded.threshold}).decode())
        return
    sections = {
        "Thresholds": [
            f"{name} {threshold.value:.4g}: {threshold.target}; data: {threshold.data}"
            for name, threshold in loaded.thresholds.items()
        ],
        "Measured errors": [str(measurement) for measurement in card.measured],
        "Training data": list(card.training_data),
        "Terms": list(card.terms),
        "Notes": list(card.notes),
    }
    print(printable(f"{card.name} (method: {card.method})"))
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}", *(f"  - {printable(line)}" for line in lines), sep="\n")
