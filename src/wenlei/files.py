"""Paths as users give them, and writing a file all at once or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wenlei.errors import WenleiError

_drafts: set[Path] = set()


def local_path(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. Path.expanduser would raise on a name such as Excel's `~$book.xlsx`."""
    if not isinstance(path, str | os.PathLike):
        raise WenleiError(f"Give a path, not {repr(path)[:60]}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path beside `path`, which takes its place only if the block ends well."""
    target = local_path(path).resolve()
    draft = target.with_name(f".wenlei-{os.urandom(6).hex()}.part")
    try:
        if target.exists() and not target.is_file():
            raise WenleiError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        _drafts.add(draft)
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WenleiError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        _drafts.discard(draft)


def remove_drafts() -> None:
    """For a process that is about to end at once. A draft's scratch folders start with its name."""
    for draft in _drafts.copy():
        draft.unlink(missing_ok=True)
        for folder in draft.parent.glob(f"{draft.name}*"):
            shutil.rmtree(folder, ignore_errors=True)
