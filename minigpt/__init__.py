"""Train a transformer to do arithmetic."""
