"""Make a run's model a shipped one, in float16: `python -m minigpt.model.shipping RUN`."""

import sys

import numpy as np

from minigpt.model.checkpoint import SHIPPED, Checkpoint, find_checkpoint


def ship(run: str) -> None:
    checkpoint = Checkpoint.read(find_checkpoint(run))
    halved = {name: weight.astype(np.float16) for name, weight in checkpoint.weights.items()}
    Checkpoint(checkpoint.header, halved, {}).save(SHIPPED / f"{checkpoint.header['recipe']['name']}.safetensors")


if __name__ == "__main__":
    ship(sys.argv[1])
