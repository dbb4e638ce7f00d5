"""A model as a folder that Hugging Face's `transformers` loads with its stock classes. No torch is needed to write it."""

from minigpt.model.export.folder import export

__all__ = ["export"]
