"""The settings of the methods on a pretrained encoder."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from wenlei.methods.fast import FastSettings
from wenlei.methods.neural_settings import DeviceSettings
from wenlei.methods.settings import FLAG, POSITIVE, SOURCE, Kind, one_of, setting, whole_number

if TYPE_CHECKING:
    from wenlei.nn.learner import Training

DEFAULT_ENCODER = "google-bert/bert-base-chinese"

_PROMPT = Kind(
    '"none", or a sentence of up to 40 characters with {text} once and {label} once or twice',
    lambda value: (
        isinstance(value, str)
        and (value == "none" or (value.count("{text}") == 1 and value.count("{label}") in (1, 2)))
        and len(value.replace("{text}", "").replace("{label}", "")) <= 40
    ),
)


@dataclass(frozen=True)
class EncoderSettings(DeviceSettings):
    encoder: str | os.PathLike[str] = setting(
        DEFAULT_ENCODER, SOURCE, "A Hugging Face encoder's name or folder.", saved=False
    )
    max_length: int = setting(
        128, whole_number(1, 100_000), "The tokens that the encoder reads: a long text's head and tail."
    )
    epochs: int | None = setting(
        None, whole_number(1, 10_000), "Passes in tuning; 3, then 2 from 4,000 rows and 1 from 20,000."
    )
    batch_size: int = setting(32, whole_number(1, 100_000), "Rows a step in tuning.")
    learning_rate: float | None = setting(
        None, POSITIVE, "The largest step size in tuning; 5e-5, or 1e-4 for the upper layers alone."
    )

    def for_a_trial(self) -> dict[str, Any]:
        return {"encoder": self.encoder}

    def training(self, rows: int, upper_only: bool = False) -> Training:
        from wenlei.nn.learner import Training

        epochs = self.epochs or (3 if rows < 4000 else 2 if rows < 20_000 else 1)
        return Training(
            epochs=epochs,
            patience=epochs,
            batch_size=self.batch_size,
            optimiser="adam",
            learning_rate=self.learning_rate or (1e-4 if upper_only else 5e-5),
            weight_decay=0.01,
            label_smoothing=0,
            averaging=False,
            precision=self.precision,
            seed=self.seed,
            device=self.device,
            threads=self.threads,
            time_limit=self.time_limit,
            falling_rate=True,
        )


@dataclass(frozen=True)
class AccurateSettings(EncoderSettings, FastSettings):
    live: ClassVar[tuple[str, ...]] = ("cascade",)

    tune: str = setting(
        "auto",
        one_of("auto", "head", "top", "all"),
        "Train a head on the frozen encoder, its top third too, or all of it. auto aims at a few minutes.",
    )
    max_rows: int | None = setting(
        None, whole_number(2, 10**9), "The most rows that the encoder learns from; `fast` learns from all."
    )
    prompt: str | None = setting(
        None,
        _PROMPT,
        "A sentence for the labels' names, such as {text}，令人{label}。 Chosen for you if rows are few.",
    )
    cascade: bool = setting(True, FLAG, "Let a text that is settled skip the rest of the encoder.")
