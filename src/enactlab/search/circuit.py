"""The space of CTRNNs that a search explores."""

from typing import Literal

import numpy as np
from pydantic import Field

from enactlab.brains.ctrnn import CTRNN
from enactlab.errors import EnactlabError
from enactlab.search.genes import Block, Encoding
from enactlab.settings import PositiveRange, Range, Settings


class Circuit(Settings):
    """A CTRNN's shape, and the range of each parameter. A range whose ends are equal fixes it."""

    topology: Literal["layered", "full"] = "layered"
    """"layered": sensors feed interneurons, which feed each other and the motor neurons. "full": every sensor and
    neuron feeds every neuron, and the first neurons drive the motors."""
    neurons: int = Field(5, ge=1, le=500)
    """Number of interneurons if layered, or of all neurons if full."""
    sensor_neurons: bool = True
    """If layered: whether each sensor has a neuron of its own, or feeds the interneurons directly."""
    symmetric: bool = True
    """Whether the circuit is its own mirror image."""
    alike_sensors: bool = True
    """Whether the sensor neurons share one time constant, bias and gain."""
    weights: Range = (-5.0, 5.0)
    """Range of the weights."""
    input_weights: Range | None = None
    """Without sensor neurons: range of the weights from the sensors, if it differs from `weights`."""
    biases: Range = (-5.0, 5.0)
    """Range of the biases."""
    gains: Range = (1.0, 1.0)
    """Range of the gains."""
    taus: PositiveRange = (1.0, 2.0)
    """Range of the time constants."""
    exponential_taus: bool = False
    """Whether genes scale the time constants exponentially rather than linearly."""
    sensor_biases: Range = (-10.0, 0.0)
    """Range of a sensor neuron's bias."""
    sensor_gains: Range = (1.0, 5.0)
    """Range of a sensor neuron's gain."""
    sensor_weights: Range = (1.0, 1.0)
    """Range of the weight from a sensor to its neuron. A .ns file can hold only 1."""
    reverse_motors: bool = False
    """Whether the motor neurons drive the motors in reverse order."""

    def _layers(self, sensors: int, motors: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sensor neurons, the interneurons and the motor neurons."""
        if self.topology == "full":
            if self.neurons < motors:
                raise EnactlabError(f"brain.neurons must be at least {motors}, one for each motor.")
            return np.arange(0), np.arange(motors, self.neurons), np.arange(motors)
        front = sensors * self.sensor_neurons
        first, inner, last = np.split(np.arange(front + self.neurons + motors), [front, front + self.neurons])
        return first, inner, last

    def encoding(self, sensors: int, motors: int) -> Encoding:
        first, inner, last = layers = self._layers(sensors, motors)
        n = sum(map(len, layers))
        links, inputs = np.zeros((n, n)), np.zeros((sensors, n))
        if self.topology == "full":
            links[:], inputs[:] = 1, 1
        else:
            links[np.ix_([*first, *inner], inner)] = links[np.ix_(inner, last)] = 1
            inputs[(first, first) if len(first) else (slice(None), inner)] = 1

        mirror, mirrored_sensor = np.arange(n), np.arange(sensors)
        if self.symmetric:
            mirrored_sensor = mirrored_sensor[::-1]
            for layer in layers:
                mirror[layer] = layer[::-1]
        neuron_gene = np.minimum(np.arange(n), mirror)
        if self.alike_sensors:
            neuron_gene[first] = 0

        def of_neurons(name: str, usual: Range, for_sensors: Range, exponential: bool = False) -> Block:
            ends = np.where(np.isin(np.arange(n), first)[:, None], for_sensors, usual)
            return Block(name, neuron_gene, ends[:, 0], ends[:, 1], exponential)

        def of_links(name: str, present: np.ndarray, mirrored_source: np.ndarray, ends: Range) -> Block:
            i, j = np.nonzero(present)
            gene = np.minimum(i * n + j, mirrored_source[i] * n + mirror[j])
            return Block(name, gene, np.full(len(i), ends[0]), np.full(len(i), ends[1]))

        template = CTRNN(
            taus=[self.taus[0]] * n, biases=[0.0] * n, gains=[1.0] * n, weights=links.tolist(),
            input_weights=inputs.tolist(), motor_neurons=last[:: -1 if self.reverse_motors else 1].tolist(),
        )  # fmt: skip
        blocks = [
            of_neurons("taus", self.taus, self.taus, self.exponential_taus),
            of_neurons("biases", self.biases, self.sensor_biases),
            of_neurons("gains", self.gains, self.sensor_gains),
            of_links("weights", links, mirror, self.weights),
            of_links(
                "input_weights",
                inputs,
                mirrored_sensor,
                self.sensor_weights if len(first) else self.input_weights or self.weights,
            ),
        ]
        return Encoding(template, blocks)
