"""The field's own files for a CTRNN: Beer's `.ns`, and Izquierdo's rows of genes."""

import math
from pathlib import Path

import numpy as np

from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Brain
from enactlab.errors import EnactlabError

RAYS = 7  # a .ns file doesn't say how many rays feed it


def parse_ns(text: str, sensors: int | None = None) -> CTRNN:
    """N, then N taus, biases and gains, and N×N weights. Ray k feeds neuron k; the last two neurons are motors.

    Izquierdo's files go on with a weight from each ray to each neuron but the motors.
    """
    try:
        numbers = np.array(text.split(), float)
    except ValueError as error:
        raise EnactlabError(f"a .ns file holds only numbers with decimal points, between spaces ({error}).") from None
    if not np.isfinite(numbers).all():
        raise EnactlabError(f"number {np.argmin(np.isfinite(numbers)) + 1} in it is NaN or infinite.")
    if not len(numbers) or numbers[0] < 1 or numbers[0] % 1:
        raise EnactlabError("a .ns file starts with the number of neurons.")
    n = int(numbers[0])
    needed = 1 + 3 * n + n * n
    extra = len(numbers) - needed
    if extra < 0:
        raise EnactlabError(f"it is cut short: {n} neurons need {needed} numbers, and it has {len(numbers)}.")
    if extra and (n < 3 or extra % (n - 2)):
        raise EnactlabError(f"{n} neurons need {needed} numbers, but it has {len(numbers)}.")
    if sensors is not None and not extra and not 0 <= sensors <= n:
        raise EnactlabError(f"{n} neurons can't take {sensors} rays.")
    taus, biases, gains, *weights = numbers[1:needed].reshape(-1, n)
    inputs = np.eye(min(RAYS, n) if sensors is None else sensors, n)
    if extra:
        inputs = np.pad(numbers[needed:].reshape(-1, n - 2), ((0, 0), (0, 2)))
    parts = {"taus": taus, "biases": biases, "gains": gains, "weights": np.array(weights)}
    return CTRNN.parse(parts | {"input_weights": inputs, "motor_neurons": [max(n - 2, 0), n - 1]})


def format_ns(brain: Brain, sensors: int | None = None) -> str:
    """The circuit with its neurons in Beer's order. Refuses one that wouldn't read back as the same agent."""
    if not isinstance(brain, CTRNN):
        raise EnactlabError("Only a CTRNN can be written as .ns.")
    inputs = np.reshape(brain.input_weights, (-1, brain.size))
    rays, fed = np.nonzero(inputs)
    ends = [*fed, *brain.motor_neurons]
    direct = np.array_equal(rays, np.arange(len(inputs))) and (inputs[rays, fed] == 1).all()
    if not direct or len(brain.motor_neurons) != 2 or len(set(ends)) != len(ends):
        raise EnactlabError(
            "A .ns file has no place for this agent's input weights: it needs each ray to feed a neuron of its "
            "own with weight 1, and two other neurons as motors. Keep the agent as .json."
        )
    if len(inputs) != (RAYS if sensors is None else sensors):
        raise EnactlabError(
            f"A .ns file doesn't say how many rays it has, and is read as having {RAYS}. "
            f"Pass --sensors {len(inputs)} when you write this agent, and again when you read it."
        )
    order = [*fed, *(i for i in range(brain.size) if i not in ends), *brain.motor_neurons]

    def line(values: list[float]) -> str:
        return " ".join(repr(values[i]) for i in order)

    weights = "\n".join(line(brain.weights[i]) for i in order)
    return "\n\n".join([str(brain.size), line(brain.taus), line(brain.biases), line(brain.gains), weights]) + "\n"


def read_gene_row(path: Path, row: int | None) -> CTRNN:
    """Genes in [-1, 1] for N taus in [1, 10], then N biases, N×N weights and N sensor weights in ±8."""
    from enactlab.formats.tables import read_table

    table = read_table(path)
    if row is None and len(table) > 1:
        raise EnactlabError(f"it holds {len(table)} circuits. Choose one with `convert --row`, counting from 0.")
    if not 0 <= (row or 0) < len(table):
        raise EnactlabError(f"it has rows 0 to {len(table) - 1}, not {row}.")
    n = (math.isqrt(9 + 4 * table.shape[1]) - 3) // 2
    if n < 2 or n * n + 3 * n != table.shape[1] or any(kind.kind != "f" for kind in table.dtypes):
        raise EnactlabError("a row of genes has N² + 3N numbers: 18 for three neurons, 28 for four.")
    genes = table.iloc[row or 0].to_numpy(float).reshape(-1, n)
    if not (np.abs(genes) <= 1).all():
        raise EnactlabError("a gene in the row is missing, or outside [-1, 1].")
    return CTRNN(
        taus=(5.5 + 4.5 * genes[0]).tolist(),
        biases=(8 * genes[1]).tolist(),
        gains=[1.0] * n,
        weights=(8 * genes[2:-1]).tolist(),
        input_weights=(8 * genes[-1:]).tolist(),
        motor_neurons=[1, 0],
    )
