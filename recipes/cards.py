"""What the shipped models' cards say."""

UNSTATED_TERMS = (
    "The shipped weights were trained on public pictures, many with no stated licence and some "
    "under share-alike terms. For commercial use, train on data that you have the rights to."
)
CONSENT = "A copyright licence is not the consent of the people shown."
BACKBONES = "The DINOv2 and MobileNetV3 backbones are under Apache-2.0."
UNCOVERED = "Not covered: 3D masks, and injected or generated video."
