"""The torch backend, for the CPU and for CUDA. Only this package and `training/pytorch` import torch."""
