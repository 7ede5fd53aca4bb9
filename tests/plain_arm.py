"""Simulated recordings of a planar arm, and how well a trace follows one."""

import numpy as np
import pandas as pd


def swinging(random, centres, size=0.25, fastest=0.7):
    """A function of time: each joint moves as a sum of four sines."""
    hertz = random.uniform(0.1, fastest, (len(centres), 4))
    phases = random.uniform(0, 2 * np.pi, hertz.shape)
    return lambda t: centres + size * np.sin(2 * np.pi * hertz * t[:, None, None] + phases).sum(2)


def hand(angles):
    turned = angles.cumsum(1)
    return np.column_stack([np.cos(turned) @ [0.4, 0.35], np.sin(turned) @ [0.4, 0.35]])


def recording(seed, latency=0.06, outliers=0.0, copying=False, seconds=120, **movement):
    """Encoders at 200 Hz. A 30 Hz camera has gaps, a noisy spell, and four of another arm."""
    random, time = np.random.default_rng(seed), np.arange(seconds * 200) / 200
    own, other = (swinging(random, np.array([0.3, 1.2]), **movement) for _ in range(2))
    phase = time / seconds
    mine = ~(((phase * 5) % 1 > 0.7) & (phase < 0.8))
    sd = np.where((phase > 0.42) & (phase < 0.5), 0.02, 0.003)
    shown = own(time - latency - 0.5) if copying else other(time - latency)
    seen = hand(np.where(mine[:, None], own(time - latency), shown))
    seen += sd[:, None] * random.normal(size=seen.shape)
    wild = random.random(len(time)) < outliers
    seen[wild] = random.uniform(-0.75, 0.75, (wild.sum(), 2))
    frames = np.diff(np.floor(time * 30), prepend=0) > 0
    seen[~frames | (time % 17 // 1 == 9)] = np.nan
    encoders = random.normal(own(time), 0.005)
    columns = ["shoulder", "elbow", "camera_x", "camera_y", "true_x", "true_y"]
    table = pd.DataFrame(np.hstack([encoders, seen, hand(own(time))]), columns=columns)
    return table.assign(time=time, true_mine=1 * mine, true_camera_sd=sd)


def scores(trace, truth):
    """After the first 5 s. The noise is the worst ratio of a spell's median to the truth."""
    kept = (trace["time"] > 5).to_numpy()
    trace, truth = trace[kept], truth[1:][kept]
    said, mine = (trace["selected"] == "mine").to_numpy(), truth["true_mine"].to_numpy() == 1
    error = trace[["hand_x", "hand_y"]].to_numpy() - truth[["true_x", "true_y"]].to_numpy()
    x, y = (error / trace[["sd_hand_x", "sd_hand_y"]].to_numpy()).T
    r, sd = trace["correlation_hand_x_hand_y"].to_numpy(), truth["true_camera_sd"].to_numpy()
    learned = np.exp(-trace[["lambda_camera_x", "lambda_camera_y"]].mean(axis=1) / 2).to_numpy()
    ratios = [np.median(learned[mine & (sd == one)]) / one for one in np.unique(sd[mine])]
    return {
        "accuracy": (said[mine].mean() + (~said[~mine]).mean()) / 2,
        "changes": np.count_nonzero(np.diff(said)),
        "error": np.sqrt((error**2).sum(1).mean()),
        "latency": trace["latency_camera"][mine].median(),
        "noise": max(ratios, key=lambda ratio: abs(ratio - 1)),
        "covered": np.mean((x**2 - 2 * r * x * y + y**2) / (1 - r**2) < 5.991),
    }
