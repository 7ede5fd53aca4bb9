"""Eckert et al. (2025): sensory attenuation as causal inference, by the paper's own protocol."""
