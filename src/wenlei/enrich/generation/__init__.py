"""Sentences for rare words, from a GPT-2 that CoCon steers."""
