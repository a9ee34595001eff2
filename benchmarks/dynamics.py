"""Equilibria against fsolve from many starts, and the other analyses' times: python benchmarks/dynamics.py"""

import time
from pathlib import Path

import numpy as np
from scipy.optimize import fsolve
from scipy.special import expit

from enactlab import CTRNN, load_agent
from enactlab.analysis import dynamics


def circuit(weights):
    """Centre-crossing, which gives a circuit its richest dynamics."""
    n = len(weights)
    return CTRNN(
        weights=weights,
        biases=-weights.sum(axis=0) / 2,
        taus=np.ones(n),
        gains=np.ones(n),
        input_weights=np.eye(1, n),
        motor_neurons=[0],
    )


def timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def multistart(brain, starts=5000):
    """The usual method, with the analytic Jacobian."""
    weights, biases, roots = np.array(brain.weights), np.array(brain.biases), []

    def slope(y):
        return weights.T * expit(y + biases) * expit(-y - biases) - np.eye(len(y))

    for y in np.random.default_rng(0).random((starts, brain.size)) @ weights:
        root, info, *_ = fsolve(
            lambda y: expit(y + biases) @ weights - y, y, fprime=slope, full_output=True, xtol=1e-12
        )
        if np.abs(info["fvec"]).max() < 1e-10:
            roots.append(root)
    return np.unique(np.round(roots, 6), axis=0)


def main():
    rng, rows = np.random.default_rng(2027), []
    while len(rows) < 20:
        brain = circuit(rng.uniform(-1, 1, (5, 5)) + np.diag(rng.uniform(9, 16, 5)))
        found, ours = timed(dynamics.equilibria, brain)
        if len(found) >= 200:
            peer, theirs = timed(multistart, brain)
            states = np.array([point.state for point in found])
            missed = (np.abs(peer[:, None] - states).max(axis=2).min(axis=1) > 1e-5).sum()
            rows.append((len(found), found.complete, missed, ours, theirs, len(peer) < len(found)))
    count, complete, missed, ours, theirs, short = np.array(rows).T
    print(f"20 circuits of 5 neurons with {count.min():.0f} to {count.max():.0f} equilibria")
    print(f"  complete in {complete.sum():.0f}, missing {missed.sum():.0f} of fsolve's roots")
    print(f"  slowest: {ours.max():.3f} s")
    print(f"  5,000 fsolves: {theirs.sum() / ours.sum():.0f} times as long, short in {short.sum():.0f}")

    for n in (6, 8, 10, 12):
        runs = [timed(dynamics.equilibria, circuit(rng.uniform(-8, 8, (n, n)))) for _ in range(5)]
        complete, slowest = sum(found.complete for found, _ in runs), max(seconds for _, seconds in runs)
        print(f"{n} neurons, weights ±8: {complete} of 5 complete; slowest {slowest:.2f} s")

    errors = []
    for w in (4.001, 4.1, 5, 8, 12, 20):
        edge = np.sqrt(w * (w - 4)) / 2 - 2 * np.arccosh(np.sqrt(w / 4))
        folds = dynamics.continuation(circuit(np.array([[w]])), "input", -10, 10).bifurcations
        errors.append(np.abs(np.array([fold.value for fold in folds]) - [-edge, edge]).max())
    print(f"One neuron's folds: largest error {max(errors):.0e}")

    agent = load_agent(Path(__file__).parents[1] / "tests" / "agents" / "standard.json")
    for call, *arguments in ((dynamics.equilibria,), (dynamics.landscape,), (dynamics.continuation, "input", 0, 10)):
        seconds = min(timed(call, agent, *arguments)[1] for _ in range(2))
        print(f"14-neuron agent, {call.__name__}: {seconds:.3f} s")


if __name__ == "__main__":
    main()
