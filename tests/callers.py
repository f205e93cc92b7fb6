"""Clients of the service, and a model that keeps them waiting."""

import http.client
import threading
from contextlib import closing, contextmanager

import httpx
import numpy as np
from scripted import PAINT, frame, picture, scripted_model

LIVE = picture(frame("L"))
CLIENT = httpx.Client(trust_env=False, timeout=60)
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'


def post(url, content=LIVE, name="a.jpg", **request):
    return CLIENT.post(f"{url}/v1/check", files={"file": (name, content)}, **request)


@contextmanager
def begun_upload(url, length):
    """A request whose body has been promised and not sent."""
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)) as request:
        request.request("POST", "/v1/check", headers=FORM | {"Content-Length": str(length)})
        yield request


class Held:
    """A model that, once the service has started, waits inside each check until released."""

    def __init__(self):
        self.entered, self.released = threading.Semaphore(0), threading.Event()
        self.calls = 0
        self.model = scripted_model(features={"colour": self.colour})

    def colour(self, image, face):
        if not image.any():  # The service's warm-up.
            return np.zeros((1, 3))
        self.calls += 1
        self.entered.release()
        assert self.released.wait(60)
        return np.array([PAINT["L"]], float)
