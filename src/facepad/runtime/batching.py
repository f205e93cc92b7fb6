"""One run for the inputs of several threads, which is how a GPU is kept busy."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

FULL_BATCH = 16
Outputs = list[NDArray[Any]]
_Request = tuple[NDArray[Any], Future[Outputs]]


class Batcher:
    """Inputs that arrive during a run are joined for the next one, so a lone caller never waits.

    `run` must treat the rows of its input independently, and give as many in each output.
    """

    def __init__(self, run: Callable[[NDArray[Any]], Outputs]) -> None:
        self._run = run
        self._turn = threading.Lock()
        self._waiting: deque[_Request] = deque()

    def __call__(self, rows: NDArray[Any]) -> Outputs:
        answer: Future[Outputs] = Future()
        self._waiting.append((rows, answer))
        with self._turn:
            while not answer.done():
                self._run_together(self._take_alike())
        return answer.result()

    def _take_alike(self) -> list[_Request]:
        """The oldest request, and the others whose rows have its shape."""
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        shape = taken[0][0].shape[1:]
        self._waiting.extendleft(one for one in taken[::-1] if one[0].shape[1:] != shape)
        return [one for one in taken if one[0].shape[1:] == shape]

    def _run_together(self, requests: list[_Request]) -> None:
        inputs, answers = zip(*requests, strict=True)
        try:
            ends = np.cumsum([len(rows) for rows in inputs])[:-1]
            parts = [np.split(output, ends) for output in self._run(np.concatenate(inputs))]
        except Exception as error:  # Each caller raises it.
            for answer in answers:
                answer.set_exception(error)
        except BaseException:  # Ctrl-C is for this thread alone. The others take over.
            self._waiting.extendleft(requests[::-1])
            raise
        else:
            for answer, *outputs in zip(answers, *parts, strict=True):
                answer.set_result(outputs)


def in_full_batches(run: Callable[[NDArray[Any]], Outputs], rows: NDArray[Any]) -> Outputs:
    """Give `run` one row or `FULL_BATCH` of them, padded with zeros, so that it sees few shapes."""
    if len(rows) <= 1:
        return run(rows)
    padded = np.zeros((len(rows) + -len(rows) % FULL_BATCH, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)] = rows
    outputs = map(run, np.split(padded, len(padded) // FULL_BATCH))
    return [np.concatenate(parts)[: len(rows)] for parts in zip(*outputs, strict=True)]
