"""`summed_loss`, compiled in three stages: the way in, a block, and the way out.

Every block runs the same compiled code, so twelve layers compile as quickly as one. And the gradients come a block
at a time, so that DistributedDataParallel can send some while others are still being worked out.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from minigpt.backends.pytorch.attention import TiledBatch, tiles_of
from minigpt.backends.pytorch.operations import OPS
from minigpt.model.config import ModelConfig
from minigpt.model.experts import Routers
from minigpt.model.transformer import Transformer

COMPILER = "inductor"
Tensors = dict[str, Tensor]


def compile_whole(function: Callable[..., Any]) -> Callable[..., Any]:
    """As one graph with fixed shapes. A graph break would be an error."""
    return torch.compile(function, backend=COMPILER, fullgraph=True, dynamic=False)


def way_in(config: ModelConfig, weights: Tensors, batch: Any) -> Tensor:
    return Transformer(config, weights, OPS).embed(batch).float()


def first_block(config: ModelConfig, weights: Tensors, x: Tensor, batch: Any) -> tuple[Tensor, list[Tensor]]:
    routers = Routers([])
    return Transformer(config, weights, OPS, routers.tap).block(x, batch, 0), routers.scores


def way_out(config: ModelConfig, weights: Tensors, x: Tensor, scores: list[Tensor], batch: Any) -> Tensor:
    loss = OPS.cross_entropy(Transformer(config, weights, OPS).unembed(x), batch.targets)
    return Routers(scores).add_imbalance(loss, config, OPS, batch)


class CompiledLoss:
    def __init__(self, config: ModelConfig, weights: Tensors, flex: bool) -> None:
        torch.compiler.reset()  # torch keeps only a few versions of a function, and earlier models would use them up
        torch._dynamo.config.optimize_ddp = False  # it would cut up the stages, which are small already
        self.config, self.weights, self.flex = config, weights, flex
        self.way_in, self.block = compile_whole(way_in), compile_whole(first_block)
        self.way_out, self.tiles_of = compile_whole(way_out), compile_whole(tiles_of)
        self.blocks = [as_first_block(weights, layer) for layer in range(config.layers)]

    def __call__(self, batch: Any) -> Tensor:
        x = self.way_in(self.config, self.weights, batch)
        scores: list[Tensor] = []
        if self.flex:
            batch = TiledBatch(**vars(batch), tiles=self.tiles_of(batch.examples.reshape(-1, batch.window)))
        for weights in self.blocks:
            x, routed = self.block(self.config, weights, x, batch)
            scores += routed
            if self.config.dropout and batch.noise is not None:
                batch = replace(batch, noise=batch.noise + 2)  # as if the next block's two sites were the first's
        return self.way_out(self.config, self.weights, x, scores, batch)


def as_first_block(weights: Tensors, layer: int) -> Tensors:
    prefix = f"{layer}."
    return {f"0.{name.removeprefix(prefix)}": weight for name, weight in weights.items() if name.startswith(prefix)}
