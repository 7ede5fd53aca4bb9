"""Bayesian models of the bodily self."""
