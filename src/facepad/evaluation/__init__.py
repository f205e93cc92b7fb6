"""From scores to figures: score files, thresholds, summaries and the report.

`facepad.evaluation.report` needs the `fit` extra. Everything named here runs without it.
"""

from facepad.evaluation.score_file import read_scores, scores_as_csv
from facepad.evaluation.scores import Run, Scores
from facepad.evaluation.summary import Summary, summarise
from facepad.evaluation.target import Target

__all__ = ["Run", "Scores", "Summary", "Target", "read_scores", "scores_as_csv", "summarise"]
