"""Replies for the OpenAPI document. A test holds them to the shape of real ones."""

from collections.abc import Iterable
from typing import Any

from facepad.server.replies import Refusal

_FACE = {
    "box_xyxy": [116, 62, 210, 178],
    "verdict": "bona_fide",
    "score": 0.9752920400130562,
    "reasons": [],
    "landmarks_xy": [
        [141.2, 104.9],
        [184.7, 106.4],
        [161.2, 128.8],
        [142.4, 145.5],
        [180.1, 146.8],
    ],
    "yaw": -2.0,
    "quality": 0.804,
}
_NO_FACE: dict[str, Any] = {
    "source": "selfie.jpg",
    "verdict": "undecided",
    "score": None,
    "threshold": 0.5,
    "reasons": ["no_face"],
    "faces": [],
}
_LIVE = _NO_FACE | {
    "verdict": "bona_fide",
    "score": _FACE["score"],
    "reasons": [],
    "faces": [_FACE],
}
_ID, _EXPIRY = "5ec4552e87946234de744105e4ceaaa1", "2027-01-05T21:53:07.412906Z"
_CREATED = {
    "id": _ID,
    "token": "eXzuTodiXN6rMogL5qBR60Juq7K36QKvjxPYvSxTt74",
    "expires_at": _EXPIRY,
}
_RUNNING: dict[str, Any] = {
    "id": _ID,
    "status": "running",
    "reasons": [],
    "challenge": "turn",
    "strictness": "normal",
    "expires_at": _EXPIRY,
    "box_xyxy": None,
}
_FAILED = _RUNNING | {"status": "failed", "reasons": ["attack"]}
_PASSED = _RUNNING | {"status": "passed", "box_xyxy": _FACE["box_xyxy"]}
_REPLIES: dict[tuple[str, str, str], dict[str, Any]] = {
    ("/v1/check", "post", "200"): {"A live face": _LIVE, "No face": _NO_FACE},
    ("/v1/sessions", "post", "201"): {"Created": _CREATED},
    ("/v1/sessions/{id}", "get", "200"): {
        "Passed": _PASSED,
        "Failed": _FAILED,
        "Running": _RUNNING,
    },
}
_REFUSALS = {
    400: ("The input or an option cannot be used.", "the file is empty"),
    401: (
        "The API key is missing or wrong.",
        "the API key is missing or wrong; send Authorization: Bearer KEY",
    ),
    403: ("The caller is another site's page.", "other sites' pages may not call this service"),
    404: ("It is not there.", "there is no such session; it may have expired or been deleted"),
    408: ("The upload took too long.", "the upload took over 120 seconds"),
    413: (
        "Too many bytes, pixels or seconds, or too much work or memory.",
        "the clip is longer than 60 seconds",
    ),
    415: (
        "The body is not multipart/form-data.",
        "upload the picture or clip itself, as the multipart field 'file': "
        "curl -F file=@selfie.jpg",
    ),
    503: (
        "The service is full, or its store is down; see Retry-After.",
        "the service is busy; try again in a second",
    ),
}


def refusals(statuses: Iterable[int]) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`."""
    return {status: {"model": Refusal, "description": _REFUSALS[status][0]} for status in statuses}


def with_examples(document: dict[str, Any]) -> dict[str, Any]:
    """Add them last, since FastAPI drops an example's nulls."""
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            responses = operation["responses"]
            responses.pop("422", None)  # FastAPI expects its own, which no route gives.
            for status, response in responses.items():
                examples = _REPLIES.get((path, method, status))
                if refusal := _REFUSALS.get(int(status)):
                    examples = {"Refused": vars(Refusal(int(status), refusal[1]))}
                if examples:
                    listed = {name: {"value": value} for name, value in examples.items()}
                    response["content"]["application/json"]["examples"] = listed
    return document
