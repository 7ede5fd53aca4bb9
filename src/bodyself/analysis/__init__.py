"""What the fits mean: estimates, predictions and comparisons, for any model."""
