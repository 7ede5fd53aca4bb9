"""The papers' figures, and their claims checked."""
