"""One page of JSON, within a time, a size and a number of tries."""

import json
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx
import tenacity

from wenlei.errors import WenleiError

MAX_PAGE_BYTES = 100_000_000
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 120
_PASSING = (408, 425, 429, 500, 502, 503, 504)


class Page(NamedTuple):
    status: int
    body: Any
    url: httpx.URL  # after any redirects
    next_link: str | None  # from the Link header


class _Passing(Exception):
    """A failure that may not happen again."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


class Fetcher:
    """The headers may hold a key, so it talks to the first address's host and no other."""

    def __init__(self, first: httpx.URL, headers: Mapping[str, str], timeout: float, retries: int) -> None:
        self._first, self._timeout, self._retries = first, timeout, retries
        self.client = httpx.Client(
            headers={"Accept": "application/json", **headers},
            timeout=timeout,
            follow_redirects=True,
            event_hooks={"request": [self._check_host]},
        )

    def page(self, url: httpx.URL) -> Page:
        """The body is None unless the status is 2xx."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Passing),
            stop=tenacity.stop_after_attempt(1 + self._retries),
            wait=_wait,
            reraise=True,
        )
        try:
            return retrying(self._once, url)
        except _Passing as error:
            raise WenleiError(f"{shown(url)} failed {1 + self._retries} times: {error}.") from error

    def _once(self, url: httpx.URL) -> Page:
        deadline, body = time.monotonic() + self._timeout, bytearray()
        try:
            with self.client.stream("GET", url) as response:
                if response.status_code in _PASSING:
                    after = response.headers.get("Retry-After", "")
                    raise _Passing(
                        f"it answered {response.status_code}", int(after) if after.isdecimal() else 0
                    )
                if not response.is_success:
                    return Page(response.status_code, None, response.url, None)
                for piece in response.iter_bytes():
                    body += piece
                    if len(body) > MAX_PAGE_BYTES:
                        raise WenleiError(
                            f"{shown(url)} sent over {MAX_PAGE_BYTES:,} bytes. Ask for smaller pages."
                        )
                    if time.monotonic() > deadline:
                        raise _Passing(f"it took over {self._timeout:g} s")
        except httpx.RequestError as error:
            raise _Passing(type(error).__name__) from error
        try:
            parsed = json.loads(
                body.decode(
                    "gb18030" if (encoding := response.encoding or "utf-8").startswith("gb") else encoding
                ).removeprefix("\ufeff"),
                strict=False,
            )
        except (ValueError, RecursionError) as error:
            raise WenleiError(
                f"{shown(url)} did not send JSON. Check the address and the headers."
            ) from error
        return Page(response.status_code, parsed, response.url, response.links.get("next", {}).get("url"))

    def _check_host(self, request: httpx.Request) -> None:
        first, url = self._first, request.url
        if (url.host, url.port) != (first.host, first.port) or url.scheme not in (first.scheme, "https"):
            raise WenleiError(
                f"{shown(first)} points to {shown(url)}, which is not followed. Pull from there."
            )


def shown(url: httpx.URL) -> str:
    """Without the parts that may hold a secret."""
    return str(url.copy_with(query=None, userinfo=b"", fragment=None))


def _wait(attempt: tenacity.RetryCallState) -> float:
    error = attempt.outcome and attempt.outcome.exception()
    assert isinstance(error, _Passing)
    return float(min(max(error.wait, _FIRST_WAIT * 2 ** (attempt.attempt_number - 1)), _LONGEST_WAIT))
