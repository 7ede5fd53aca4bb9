"""Selection by evidence on simulated arms, and its speed against FilterPy's IMM."""

import time

import numpy as np
import pandas as pd
from filterpy.kalman import IMMEstimator, KalmanFilter

import bodyself
from benchmarks.timing import ROOT, Line, python, timed
from tests.plain_arm import recording, scores

ARM = f"{ROOT}/examples/arm.py:arm"
SIGNALS = ["shoulder", "elbow", "camera_x", "camera_y"]
STREAM = """
import sys, numpy, bodyself
agent, samples = bodyself.Agent(sys.argv[1]), numpy.load(sys.argv[2])
for step in range(int(sys.argv[3])):
    agent.step(samples[step % len(samples)], 0.005)
"""
KINDS = {
    "Latencies of 20 to 120 ms": {},
    "The same, with 2% outliers": {"outliers": 0.02},
    "The same, and the other arm copies ours": {"outliers": 0.02, "copying": True},
}
RANGES = {
    "accuracy": "{:.3f}", "changes": "{:.0f}", "error": "{:.5f}", "late": "{:.4f}",
    "noise": "{:.2f}", "covered": "{:.3f}",
}  # fmt: skip


def peer_step(samples):
    """Two linear filters of our size, which are given every signal and learn nothing."""
    filters = [KalmanFilter(17, 4) for _ in range(2)]
    for one in filters:
        one.F, one.H = np.eye(17) + 0.005 * np.eye(17, k=4), np.eye(4, 17)
    imm = IMMEstimator(filters, [0.5, 0.5], np.array([[0.99, 0.01], [0.01, 0.99]]))

    def follow():
        for sample in samples:
            imm.predict()
            imm.update(sample)

    return timed(follow, 3)[0] / len(samples)


def accuracy(name, options):
    rows = []
    for seed, latency in enumerate(np.linspace(0.02, 0.12, 11), 2000):
        table = recording(seed, latency, **options)
        found = scores(bodyself.track(table, hypotheses=ARM), table)
        rows.append(found | {"late": abs(found["latency"] - latency)})
    found, least = pd.DataFrame(rows), 0.98 if options.get("copying") else 0.99
    note = "; ".join(
        f"{x} {form.format(found[x].min())} to {form.format(found[x].max())}"
        for x, form in RANGES.items()
    )
    wrong = 100 * (1 - found["accuracy"].min())
    return Line(f"{name}: the most wrong of 11", wrong, "limit", 100 * (1 - least), 1, "%", note)


def run(folder):
    table = recording(0)
    samples, agent, times = table[SIGNALS].to_numpy(), bodyself.Agent(ARM), []
    peer = peer_step(np.nan_to_num(samples[:3000]))
    for sample in samples:
        start = time.perf_counter()
        agent.step(sample, 0.005)
        times.append(time.perf_counter() - start)
    yield Line("A streaming step", np.median(times), "FilterPy's IMM", peer, 2)
    yield Line("Its 99th percentile", np.quantile(times, 0.99), "limit", 1e-3, 1)
    whole, _ = timed(lambda: bodyself.track(table, hypotheses=ARM), 5, warm=True)
    yield Line("A step of `track`", whole / len(table), "FilterPy's IMM", peer, 10)
    for name, options in KINDS.items():
        yield accuracy(name, options)
    np.save(folder / "samples.npy", samples)
    peaks = [
        python("-c", STREAM, ARM, folder / "samples.npy", steps, cache=folder / "jax")[1]
        for steps in (1, 10_000, 1_000_000)
    ]
    yield Line(
        "Memory over a million steps", peaks[2], "1.02 × that of 10,000", 1.02 * peaks[1], 1, "MB"
    )
