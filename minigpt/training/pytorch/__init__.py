"""Training on torch: `learner.py` is the step, and the other files make it fast and share it among GPUs."""
