"""The precision agent, against a plain loop with `scipy.linalg.expm`."""

import time

import numpy as np
import pandas as pd

import bodyself
from benchmarks.timing import Line, command, timed
from bodyself.agent.hypotheses import SIGNALS, rubber_hand
from bodyself.agent.perception import Mind, Settings, follow
from bodyself.agent.world import RUNS_TOGETHER, World
from bodyself.runtime.threads import in_threads
from tests.plain_agent import plain_step


def plain_run(signals):
    for mapping in rubber_hand().mappings:
        belief = np.zeros(4), np.full(4, 10.0)
        for sample in signals:
            *belief, _ = plain_step(mapping, *belief, sample, 0.1)


def run(folder):
    world, mind = World(), Mind.of(rubber_hand(), Settings())
    blocks = [world.signals(world.draw_noise(0, block)) for block in range(64)]
    one, dts = blocks[0][..., :1].copy(), np.full(320, 0.1)
    plain, _ = timed(lambda: plain_run(one[..., 0]), 21, warm=True)
    # What the plain loop computes, for both hypotheses.
    fields = ["states", "log_precisions", "uncertainties"]

    def batch():
        for _ in in_threads(lambda block: follow(mind, block, dts, fields) and None, blocks):
            pass

    each = timed(batch, 7, warm=True)[0] / (len(blocks) * RUNS_TOGETHER)
    yield Line("A run in a batch: 2 hypotheses, 320 steps", each, "plain loop", plain, 250)
    whole = timed(lambda: bodyself.illusion(runs=10_000), 3, warm=True)[0] / 10_000
    yield Line("The same in `illusion`, with noise and summary", whole, "plain loop", plain)
    ours, _ = timed(lambda: follow(mind, one, dts, fields), 101, warm=True)
    yield Line("One recording", ours, "plain loop", plain, 30)
    table = pd.DataFrame(one[[0, *range(320)], :, 0], columns=SIGNALS).assign(
        time=np.arange(321) / 10
    )
    ours, _ = timed(lambda: bodyself.track(table), 21, warm=True)
    yield Line("The same in `track`, from and to a DataFrame", ours, "plain loop", plain)

    agent, times = bodyself.Agent(), []
    for sample in np.tile(one[..., 0], (50, 1)):
        start = time.perf_counter()
        agent.step(sample, 0.1)
        times.append(time.perf_counter() - start)
    note = f"99th percentile {np.quantile(times, 0.99) * 1e6:.0f} µs"
    yield Line("A streaming step", np.median(times), "plain loop", plain / 320, 1, note=note)
    seconds, peak = command(
        "illusion", "--runs", 100_000, "--out", folder / "out", cache=folder / "jax"
    )
    yield Line("`illusion --runs 100000`", peak, "limit", 1000, 1, "MB", f"{seconds:.0f} s, cold")
