"""The twin of `training/optimiser.py`: torch's fused AdamW, and our own Muon."""

import math
from typing import Any

import torch
from torch import Tensor

from minigpt.backends import updates
from minigpt.training.optimiser import OptimiserConfig


class TorchOptimiser:
    def __init__(self, config: OptimiserConfig, weights: dict[str, Any], moments: dict[str, Any]) -> None:
        self.config, self.weights, self.moments = config, weights, moments
        self.by_muon = [name for name, weight in weights.items() if config.uses_muon(name, weight.shape)]
        others = {name: weight for name, weight in weights.items() if name not in self.by_muon}
        groups = [
            {"params": [weight for weight in others.values() if weight.ndim == ndim], "weight_decay": decay}
            for ndim, decay in ((2, config.weight_decay), (1, 0.0))
        ]
        self.adamw = torch.optim.AdamW(groups, config.rate, config.betas, updates.ADAM_EPSILON, fused=True)
        for name, weight in others.items():  # our moments are its state, so a checkpoint suits every backend
            mean, square = moments[f"mean/{name}"], moments[f"square/{name}"]
            self.adamw.state[weight] = {"step": weight.new_zeros(()), "exp_avg": mean, "exp_avg_sq": square}
        self.counted = 0

    @torch.no_grad()
    def step(self, step: int, steps: int) -> Tensor:
        """Update the weights from their gradients. Returns the gradient's norm before clipping."""
        config, pace = self.config, self.config.pace(step, steps)
        if step != self.counted:  # the run was resumed
            for state in self.adamw.state.values():
                state["step"].fill_(step)
        self.counted = step + 1
        norm = torch.nn.utils.clip_grad_norm_(self.weights.values(), config.clip or math.inf)
        for group in self.adamw.param_groups:
            group["lr"] = pace * config.rate
        self.adamw.step()
        for name in self.by_muon:
            weight, mean, rate = self.weights[name], self.moments[f"mean/{name}"], pace * config.muon_rate
            updates.muon(
                weight, weight.grad, mean, 1.0, rate, config.weight_decay, config.muon_momentum, config.muon_rounds
            )
        for weight in self.weights.values():
            weight.grad = None
        return norm
