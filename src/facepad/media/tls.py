"""Streams whose certificates are verified."""

import ssl
from http.client import HTTPException
from typing import Any, BinaryIO, cast
from urllib import request
from urllib.parse import unquote, urlsplit

import certifi

from facepad.runtime.errors import InputError

ADVICE = "if it has a certificate of its own, name that in SSL_CERT_FILE"


def verifying(address: str, options: dict[str, str], timeout: float) -> dict[str, Any]:
    """The arguments with which `av.open` verifies every host that it reads `address` from."""
    # PyAV's own TLS library does not know where this system keeps its certificates.
    trusted = ssl.get_default_verify_paths().cafile or certifi.where()
    if address.startswith("https") and address.partition("?")[0].endswith(".m3u8"):
        # FFmpeg hands no TLS option on to a playlist's segments, so Python fetches them.
        fetch = _Fetcher(trusted, timeout)
        return {"container_options": options | {"http_persistent": "0"}, "io_open": fetch}
    return {"container_options": options | {"tls_verify": "1", "ca_file": trusted}}


class _Fetcher:
    def __init__(self, trusted: str, timeout: float) -> None:
        self._timeout, self._passwords = timeout, request.HTTPPasswordMgrWithDefaultRealm()
        self._opener = request.build_opener(
            request.HTTPSHandler(context=ssl.create_default_context(cafile=trusted)),
            request.HTTPBasicAuthHandler(self._passwords),
        )

    def __call__(self, address: str, flags: int, options: dict[str, str]) -> BinaryIO:
        if not address.startswith("https://") or "offset" in options:
            raise InputError("an HTTPS playlist must name whole, unencrypted files on HTTPS")
        try:
            parts = urlsplit(address)
            host = parts.netloc.rpartition("@")[2]
            if parts.username:
                name, password = unquote(parts.username), unquote(parts.password or "")
                self._passwords.add_password(None, host, name, password)
            plain = parts._replace(netloc=host).geturl()
            return cast(BinaryIO, self._opener.open(plain, timeout=self._timeout))
        except (OSError, ValueError, HTTPException) as error:
            cause = getattr(error, "reason", type(error).__name__)
            advice = f"; {ADVICE}" if isinstance(cause, ssl.SSLError) else ""
            raise InputError(f"cannot read the stream: {cause}{advice}") from None
