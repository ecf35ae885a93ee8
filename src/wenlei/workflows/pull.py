"""Fetch the articles of a content system's paged JSON interface into a corpus file."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import httpx
import polars as pl

from wenlei.data.write import check_format, open_writer
from wenlei.errors import WenleiError, listed
from wenlei.files import local_path
from wenlei.workflows.pulling.fetching import Fetcher, Page, shown
from wenlei.workflows.pulling.items import MISSING, at_path, lists_of_items, row_of
from wenlei.workflows.pulling.journal import Journal

log = logging.getLogger(__name__)

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Interface:
    """Paths are names between dots. docs/deployment.md explains the kinds of paging."""

    url: str
    items: str | None = None  # the path of a page's list; by default, its only list of objects
    fields: Mapping[str, str] = field(default_factory=dict)  # each column's path within an item
    page: str = "page"  # the query parameter that counts pages
    offset: str | None = None  # or the one that counts items
    next: str | None = None  # or the path of the next page's address
    cursor: str | None = None  # the query parameter that takes what `next` holds, if that is a token


def pull(
    interface: Interface,
    output: str | os.PathLike[str],
    *,
    headers: Mapping[str, str] | None = None,
    timeout: float = 30,
    retries: int = 4,
    max_pages: int = 100_000,
    progress: Callable[[str, int, None], None] = lambda *_: None,
) -> int:
    """Write the articles, and return their number. The same call goes on from where one broke off."""
    path, first, headers = local_path(output), _address(interface.url), headers or {}
    check_format(path)
    if interface.cursor and not interface.next:
        raise WenleiError("--cursor needs --next, the path of the token in a page.")
    if not all((name + value).isascii() and (name + value).isprintable() for name, value in headers.items()):
        raise WenleiError("A header may hold only plain ASCII.")
    request = hashlib.sha256(json.dumps(vars(interface)).encode()).hexdigest()
    journal, walk = Journal(path.with_name(f"{path.stem}.pulling"), request), _Walk(interface, first)
    for done in journal.pages():
        walk.note(done)
    if walk.pages:
        log.info("Going on after %s pages.", f"{walk.pages:,}")

    fetcher = Fetcher(first, headers, timeout, retries)
    try:
        ending = _fetch(fetcher, walk, journal, max_pages, progress)
        _write(journal, walk, path)
    except WenleiError as error:
        if walk.url is not None and walk.seen:
            raise WenleiError(f"{error} Run the same command to go on after page {walk.pages:,}.") from error
        if not walk.seen:
            journal.path.unlink()
        raise
    if ending is None:
        journal.path.unlink()
    else:
        log.warning("%s The same command goes on from there while %s is kept.", ending, journal.path.name)
    return len(walk.seen)


def _fetch(
    fetcher: Fetcher,
    walk: "_Walk",
    journal: Journal,
    max_pages: int,
    progress: Callable[[str, int, None], None],
) -> str | None:
    """Why it stopped, unless it surely reached the end."""
    with fetcher.client:
        while walk.url is not None:
            if walk.pages >= max_pages:
                return f"Stopped after {walk.pages:,} pages, for --max-pages."
            try:
                journal.add(done := walk.read(fetcher.page(walk.url)))
            except _NoList as error:
                return str(error)
            walk.note(done)
            progress(f"{len(walk.seen):,} articles", walk.pages, None)
    return None


class _NoList(WenleiError):
    pass


class _Walk:
    """Where a pull stands. All of it follows from the pages that it has noted."""

    def __init__(self, interface: Interface, first: httpx.URL) -> None:
        self._interface, self._items, self._follows = interface, interface.items, False
        self.url: httpx.URL | None = first
        self.pages, self.seen, self.columns = 0, set[str](), dict.fromkeys(interface.fields)
        self._is_unnumbered = not interface.offset and interface.page not in first.params
        self._visited, self._last_keys = {str(first)}, set[str]()

    def note(self, done: dict[str, Any]) -> None:
        self.url, self._items, self._follows = (
            done["next"] and httpx.URL(done["next"]),
            done["items"],
            done["follows"],
        )
        self.pages += 1
        self._visited.add(done["next"])
        self.seen.update(done["rows"])
        self.columns |= {name: None for row in done["rows"].values() for name in row}

    def read(self, page: Page) -> dict[str, Any]:
        """What to note of a page: its new rows by their keys, and the next address."""
        if page.status == httpx.codes.NOT_FOUND and self.pages and not self._follows:
            return {"rows": {}, "next": None, "items": self._items, "follows": False}  # past the last page
        if not httpx.codes.is_success(page.status):
            raise WenleiError(f"{shown(page.url)} answered {page.status}. Check the address and the headers.")
        path = self._items if self._items is not None else _only_list(page)
        items = at_path(page.body, path)
        if self.pages and (items is None or items is MISSING):
            raise _NoList(
                f'Page {self.pages + 1} has nothing at "{path}", which may be the end or a failure.'
            )
        if not (isinstance(items, list) and all(isinstance(each, dict) for each in items)):
            raise WenleiError(f'{shown(page.url)} has no list of articles at "{path}". Check --items.')
        rows = {self._key(item): row_of(item, self._interface.fields) for item in items}
        if not self.pages and items:
            present = {name for row in rows.values() for name in row}
            if absent := [each for name, each in self._interface.fields.items() if name not in present]:
                raise WenleiError(
                    f"No article has the field {listed(absent)}. They have {listed(list(items[0]))}."
                )
        follows, following = self._following(page, len(items))
        new = {key: row for key, row in rows.items() if key not in self.seen}
        is_repeat = bool(items) and rows.keys() == self._last_keys
        if is_repeat and not follows and not (self.pages == 1 and self._is_unnumbered):
            log.warning("Page %d repeats the one before, so it is the last. Check --page.", self.pages + 1)
            following = None
        self._last_keys = set(rows)
        upcoming = (
            None if following is None or (str(following) in self._visited and not new) else str(following)
        )
        return {"rows": new, "next": upcoming, "items": path, "follows": follows}

    def _key(self, item: dict[str, Any]) -> str:
        """Pages shift when articles are added meanwhile, so one may come twice."""
        identity = at_path(item, self._interface.fields.get("id", "id"))
        whole = item if identity in (MISSING, None, "") else identity
        return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()[:24]

    def _following(self, page: Page, count: int) -> tuple[bool, httpx.URL | None]:
        """Whether the pages name their successors, and this one's."""
        interface, url = self._interface, self.url
        assert url is not None
        named = at_path(page.body, interface.next or "next") if isinstance(page.body, dict) else MISSING
        if interface.next and named is MISSING and not self.pages:
            log.warning('The first page has no "%s", so it is taken for the only one.', interface.next)
        named = None if named is MISSING else named
        if interface.cursor:
            return True, _with_parameter(url, interface.cursor, named) if named else None
        if interface.next and named and not isinstance(named, str):
            raise WenleiError(
                f'"{interface.next}" is not an address. Name its query parameter with --cursor.'
            )
        link = (
            named
            if isinstance(named, str) and (interface.next or "/" in named or "?" in named)
            else page.next_link
        )
        if link or interface.next or self._follows:
            return True, _address(link, page.url) if link else None
        # Pages may count from 0 or from 1, so page 1 follows an unnumbered one, even if that repeats it.
        name, step = (interface.offset, count) if interface.offset else (interface.page, 1)
        if not (number := url.params.get(name, "0")).isdecimal():
            raise WenleiError(f"The address has {name}={number}, which is not a whole number.")
        return False, _with_parameter(url, name, int(number) + step) if count else None


def _with_parameter(url: httpx.URL, name: str, value: Any) -> httpx.URL:
    """The others keep their very bytes, which may be in any encoding."""
    key = quote(name).encode()
    kept = [
        each for each in url.query.split(b"&") if each and each.partition(b"=")[0] not in (key, name.encode())
    ]
    return url.copy_with(query=b"&".join([*kept, urlencode({name: value}).encode()]))


def _address(written: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(written) if base else httpx.URL(written)
    except httpx.InvalidURL as error:
        raise WenleiError(f"Cannot read the address: {error}.") from error
    if url.scheme not in ("http", "https") or not url.host:
        raise WenleiError("An address must start with http:// or https://.")
    return url


def _only_list(page: Page) -> str:
    paths = list(lists_of_items(page.body))
    if len(paths) != 1:
        found = f"lists at {listed(paths)}" if paths else "no list of articles"
        raise WenleiError(f"{shown(page.url)} has {found}. Name the right one with --items.")
    return paths[0]


def _write(journal: Journal, walk: _Walk, path: Path) -> None:
    if not walk.seen:
        raise WenleiError("The interface has no articles, so nothing is written.")
    schema, rows = dict.fromkeys(walk.columns, pl.String()), []
    with open_writer(path) as writer:
        for number, done in enumerate(journal.pages(), 1):
            rows += done["rows"].values()
            if len(rows) >= _ROWS_AT_ONCE or (rows and number == walk.pages):
                writer.write(pl.DataFrame(rows, schema))
                rows = []
