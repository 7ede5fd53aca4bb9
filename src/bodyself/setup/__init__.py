"""From a user's data, models and options to trials that the models can score."""
