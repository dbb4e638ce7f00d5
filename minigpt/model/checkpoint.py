"""A checkpoint is one safetensors file: the arrays, and a JSON header that says what they are. It holds no code."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from minigpt.errors import UserError, require
from minigpt.files import replacing
from minigpt.model.weights import Weights

FORMAT = 1
SHIPPED = Path(__file__).parents[1] / "assets" / "models"
LAST = Path("checkpoints") / "last.safetensors"  # within a run's folder


@dataclass
class Checkpoint:
    header: dict[str, Any]
    weights: Weights
    moments: Weights  # the optimiser's, named like "mean/0.query"; empty in a checkpoint that cannot resume

    def save(self, path: Path) -> None:
        arrays = self.weights | self.moments
        header = json.dumps({**self.header, "format": FORMAT})
        with replacing(path) as aside:
            try:
                save_file(arrays, aside, metadata={"minigpt": header, "crc32": checksum(header, arrays)})
            except SafetensorError as error:
                raise UserError(f"Cannot write {path} ({error}). Check the folder and the free disk space.") from None

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        remedy = "Restore it from a copy, use another checkpoint of the run, or train again."
        try:
            with safe_open(path, "numpy") as file:
                metadata, arrays = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, TypeError) as error:
            raise UserError(f"{path} is damaged, or is no checkpoint ({error}). {remedy}") from None
        require("minigpt" in metadata, f"{path} is not a minigpt checkpoint. Give a run's folder, or a file from it.")
        intact = metadata.get("crc32") == checksum(metadata["minigpt"], arrays)
        require(intact, f"{path} is damaged: its contents do not match their checksum. {remedy}")
        header = json.loads(metadata["minigpt"])
        require(header["format"] <= FORMAT, f"{path} was written by a newer minigpt. Update minigpt to open it.")
        weights = {name: array.astype(np.float32, copy=False) for name, array in arrays.items() if "/" not in name}
        return cls(header, weights, {name: array for name, array in arrays.items() if "/" in name})


def checksum(header: str, arrays: Weights) -> str:
    value = zlib.crc32(header.encode())
    for name in sorted(arrays):
        value = zlib.crc32(arrays[name].data, zlib.crc32(f"{name}{arrays[name].shape}".encode(), value))
    return f"{value:08x}"


def shipped_models() -> list[str]:
    return sorted(path.stem for path in SHIPPED.iterdir() if path.is_dir() or path.suffix == ".safetensors")


def find_checkpoint(model: str | Path) -> Path:
    """The file behind a run's folder, a checkpoint's path, or a shipped model's name."""
    path = Path(model)
    for candidate in (path, path / LAST, path / LAST.name):
        if candidate.is_file():
            return candidate
    if str(model) in shipped_models():
        return SHIPPED / model / LAST.name if (SHIPPED / model).is_dir() else SHIPPED / f"{model}.safetensors"
    cause = f"The folder {model} has no checkpoint {LAST}" if path.is_dir() else f"There is no checkpoint {model}"
    raise UserError(
        f"{cause}. Give the folder of a run, a .safetensors file from one, or a shipped model "
        f"({', '.join(shipped_models())}). `minigpt train quickstart --out RUN` makes a run."
    )


def checkpoints_of(model: str | Path) -> list[Path]:
    """A run's snapshots in order, ending with its last checkpoint. A single file has only itself."""
    last = find_checkpoint(model)
    if last.name != LAST.name or Path(model).is_file():
        return [last]
    step = Checkpoint.read(last).header["progress"]["step"]
    return [*(path for path in sorted(last.parent.glob("step-*.safetensors")) if int(path.stem[5:]) < step), last]
