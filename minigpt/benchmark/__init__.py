"""Our speed beside PyTorch's and transformers', in the same run and on the same cores."""

__all__: list[str] = []
