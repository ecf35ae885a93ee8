"""A pretrained encoder: loaded and tuned with PyTorch, then stored and run as int8 ONNX graphs without it."""
