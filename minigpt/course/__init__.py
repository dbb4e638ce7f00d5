"""What the notebooks show and check: widgets, figures, assignments and grading."""
