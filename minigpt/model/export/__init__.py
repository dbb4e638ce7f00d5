"""A model as a folder that Hugging Face's `transformers` loads with its stock classes. Writing it needs no torch."""

from minigpt.model.export.folder import export

__all__ = ["export"]
