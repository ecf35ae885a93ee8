"""Loading a pretrained model from a folder or from Hugging Face."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from wenlei.errors import WenleiError
from wenlei.files import local_path


@contextmanager
def loading(source: str | os.PathLike[str], what: str) -> Iterator[str]:
    """Yield the name to give Transformers. Any failure becomes one message, with the remedies."""
    folder = local_path(source)
    try:
        with _quietly(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # for weights that the files lack, such as a pooler's
            yield str(folder) if folder.exists() else os.fspath(source)
    except Exception as error:  # the hub's transports and the weights' formats share no narrower base class
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        remedy = (
            "Give a folder with config.json, the weights and the tokenizer, as save_pretrained writes it."
            if folder.exists()
            else "There is no such folder. If the name is right and the download failed, set HF_ENDPOINT to "
            f"a mirror, such as https://hf-mirror.com, or download the {what} yourself and give its folder."
        )
        raise WenleiError(f"Cannot load the {what} '{source}': {reason}. {remedy}") from error


def load_config(name: str) -> Any:
    return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_tokenizer(name: str) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids) or not tokenizer.is_fast:
        raise ValueError("it has no tokenizer.json or vocab.txt")
    return tokenizer


def load_weights(kind: Any, name: str) -> tuple[Any, bool]:
    """The model in evaluation mode, and whether the files had all its weights."""
    model, found = kind.from_pretrained(
        name,
        dtype=torch.float32,
        attn_implementation="eager",
        output_loading_info=True,
        trust_remote_code=False,
    )
    if len(found["missing_keys"]) > len(model.state_dict()) / 3:
        # More than a head or a pooler, and Transformers has filled them with random numbers.
        raise ValueError("its weights do not fit its config.json")
    return model.eval(), not found["missing_keys"]


@contextmanager
def _quietly() -> Iterator[None]:
    """Transformers reports every weight that a task does not use."""
    reports = transformers.utils.logging
    level, hook = reports.get_verbosity(), reports.set_tqdm_hook(_without_bar)
    reports.set_verbosity_error()
    try:
        yield
    finally:
        reports.set_verbosity(level)
        reports.set_tqdm_hook(hook)


def _without_bar(make: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return make(*arguments, **options | {"disable": True})
