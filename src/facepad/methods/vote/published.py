"""The figures that the 2019 paper prints, in percent."""

# HTER for print and for video attacks, on Print-Attack and Replay-Attack.
VOTE_DATA = ("print-attack", "replay-attack")
VOTE = {
    "Gabor": (37.45, 37.30),
    "LBP": (18.26, 22.18),
    "HOG": (25.40, 27.47),
    "IQA": (34.72, 33.35),
    "OVLBP": (14.35, 15.75),
    "CNN": (14.45, 14.20),
    "CNN + OVLBP, weighted sum": (10.40, 11.00),
    "Majority vote": (8.50, 8.65),
}
