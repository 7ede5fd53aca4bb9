"""Is the hand that the camera sees mine? A planar arm with two encoders and a late camera."""

import jax.numpy as jnp

from bodyself import Hypotheses

UPPER, LOWER = 0.40, 0.35  # the links, in m


def hand(states):
    shoulder, elbow, _, _ = states
    return {
        "hand_x": UPPER * jnp.cos(shoulder) + LOWER * jnp.cos(shoulder + elbow),
        "hand_y": UPPER * jnp.sin(shoulder) + LOWER * jnp.sin(shoulder + elbow),
    }


def mine(states):
    return states[0], states[1], *hand(states).values()


def other(states):
    return states


arm = Hypotheses.of(
    {"mine": mine, "other": other},
    states=["shoulder_angle", "elbow_angle", "other_x", "other_y"],
    signals=["shoulder", "elbow", "camera_x", "camera_y"],
    late={"camera": ["camera_x", "camera_y"]},
    outputs=hand,
)
