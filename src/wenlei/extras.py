"""The optional parts of an install."""

from importlib.util import find_spec

from wenlei.errors import WenleiError

_ONNX = ("onnxruntime", "tokenizers")
_MODULES = {
    "onnx": _ONNX,
    "neural": ("torch", "accelerate", "gensim", "tomotopy", "transformers", "onnx", *_ONNX),
}


def require_extra(extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise WenleiError(f'This needs wenlei[{extra}]. In a clone of wenlei, run: pip install ".[{extra}]"')
