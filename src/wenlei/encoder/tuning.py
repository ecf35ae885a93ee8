"""An encoder in training: run frozen, tuned on the shared trainer, and exported."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wenlei.arrays import Array
from wenlei.encoder.export import OnDevice, export
from wenlei.encoder.heads import Readout
from wenlei.encoder.pretrained import Pretrained
from wenlei.encoder.reader import Frame, Reader
from wenlei.encoder.stages import Graph, Pooled, Report, Stage, pool_all, walks
from wenlei.evaluation.splits import Split
from wenlei.evaluation.task import Context, Task
from wenlei.nn.learner import Training
from wenlei.nn.network import Network, choose_device, has_bf16, using_threads
from wenlei.nn.trainer import train_network
from wenlei.text.vocabulary import Ragged

_DROPOUT = 0.1
_JUDGED_ROWS = 500  # enough to tell a bad epoch
# In passes of a token through the layers, each as long as its matrix products alone would take.
_FROZEN_COST, _TRAINING_COST = 0.65, 3.8
_EXPORT_SECONDS = 10


class Tuned(NamedTuple):
    readout: Readout
    curve: list[dict[str, float]]


class Tuner:
    def __init__(
        self, encoder: Pretrained, samples: Ragged, device: str, threads: int | None, context: Context
    ) -> None:
        """`samples` are texts like those to come, for the rounding to 8 bits."""
        self.encoder, self._samples, self._threads, self._context = encoder, samples, threads, context
        self._device = choose_device(device)
        self._graphs: list[Graph] = []

    def graphs(self, stop: int | None = None) -> list[Graph]:
        """The stages before `stop`, as they are now."""
        if missing := range(len(self._graphs), stop or self.encoder.stages):
            self._context.progress("Rounding the encoder to 8 bits", 0, 1)
            with using_threads(self._threads):
                self._graphs += export(self.encoder, missing, self._samples)
        return self._graphs[:stop]

    def pool(self, reader: Reader, texts: list[str]) -> list[Pooled]:
        return pool_all(self._stages(), reader.read(texts), reader.frame, self._threads, self._report())

    def tune(self, first: int, reader: Reader, task: Task, training: Training) -> Tuned:
        """Train the stages from `first` on, under a linear head. Only the rows of `task.split` are read."""
        train, held = task.split
        held = np.random.default_rng(training.seed).permutation(held)[: _JUDGED_ROWS * (training.epochs > 1)]
        rows = np.concatenate([train, held])
        split = Split(*np.split(np.arange(len(rows)), [len(train)]))
        task = replace(
            task,
            batch=task.batch[rows.tolist()],
            targets=task.targets[rows],
            weights=task.weights[rows],
            rows=split.train,
            splits=[split] if len(held) else [],
        )
        tokens = reader.read(task.batch.texts)
        inputs = {"tokens": tokens, "real": tokens._replace(values=np.ones(len(tokens.values), np.int8))}
        with tempfile.TemporaryFile() as file:
            if first:
                cache = np.memmap(file, np.float16, "w+", shape=(len(tokens.values), self.encoder.width))
                inputs["hidden"] = self._activations(first, tokens, reader.frame, cache)
            fitted = train_network(
                lambda: _Classifier(self.encoder, first, reader.frame, task.targets.shape[1]),
                inputs,
                task,
                training,
                self._context,
            )
        del self._graphs[first:]
        weight, bias = (each.detach().cpu().numpy() for each in fitted.network.head.parameters())
        return Tuned(Readout(np.ascontiguousarray(weight.T), bias), fitted.curve)

    def seconds(self, frozen: float, trained: float) -> float:
        """Roughly how long so many tokens take here through all the layers: frozen, and in training."""
        size = 1024 if self._device.type == "cpu" else 4096
        matrix = torch.ones(size, size, device=self._device)
        times = []
        with (
            using_threads(self._threads),
            torch.autocast(self._device.type, torch.bfloat16, has_bf16(self._device)),
        ):
            for _ in range(4):
                started = time.perf_counter()
                (matrix @ matrix)[0, 0].item()
                times.append(time.perf_counter() - started)
        weights = 12 * self.encoder.width**2 * self.encoder.cuts[-1]
        a_pass = min(times) / size**3 * weights
        return _EXPORT_SECONDS + a_pass * (frozen * _FROZEN_COST + trained * _TRAINING_COST)

    def _stages(self, stop: int | None = None) -> Sequence[Stage]:
        """A CPU is quickest in int8, which also gives the heads the very features that prediction will."""
        if self._device.type == "cpu":
            return self.graphs(stop)
        self.encoder.to(self._device).eval()
        return [OnDevice(self.encoder, stage) for stage in range(stop or self.encoder.stages)]

    def _activations(self, stop: int, tokens: Ragged, frame: Frame, cache: Array) -> Ragged:
        stages = self._stages(stop)
        for rows, walk in walks(tokens, frame, self._threads, self._report()):
            for stage in stages:
                walk.advance(stage)
            cache[tokens.places(rows)] = walk.hidden
        return Ragged(cache, tokens.starts)

    def _report(self) -> Report:
        return lambda done, total: self._context.progress("Encoding the texts", done, total)


class _Classifier(Network):
    """A linear head on the mean of the text's tokens."""

    large = True

    def __init__(self, encoder: Pretrained, first: int, frame: Frame, classes: int) -> None:
        super().__init__(classes)
        self.encoder, self._first, self._frame = encoder.cpu(), first, frame
        self.dropout, self.head = nn.Dropout(_DROPOUT), nn.Linear(encoder.width, classes)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self._freeze_the_rest()

    def forward(self, tokens: Tensor, real: Tensor, hidden: Tensor | None = None) -> Tensor:
        start = None if hidden is None else hidden.float()
        states = self.encoder(tokens, real, start, self._first, self.encoder.stages)
        places = torch.arange(tokens.shape[1], device=tokens.device)
        own = (places >= len(self._frame.before)) & (
            places < real.sum(1, keepdim=True) - len(self._frame.after)
        )
        logits: Tensor = self.head(self.dropout((states * own[..., None]).sum(1) / own.sum(1, keepdim=True)))
        return logits

    def _freeze_the_rest(self) -> None:
        """The tables of tokens and positions, and whatever the tuned stages do not use, such as a pooler."""
        encoder, tokens = self.encoder.requires_grad_(True), torch.arange(5, 8)[None]
        hidden = torch.ones(1, 3, encoder.width) if self._first else None
        encoder(tokens, None, hidden, self._first, encoder.stages).sum().backward()
        for module in encoder.modules():
            for parameter in module.parameters(recurse=False):
                if parameter.grad is None or isinstance(module, nn.Embedding):
                    parameter.requires_grad_(False)
        encoder.zero_grad()
