import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import expit

import enactlab as el


class Constant(el.World):
    duration: float = 2.0
    sensors = motors = 1

    @staticmethod
    def sense(s, sensors):
        sensors[0] = 0.7


def circuit(n):
    rng = np.random.default_rng(n)
    return el.CTRNN(
        taus=rng.uniform(1, 2, n), biases=rng.normal(size=n), gains=rng.uniform(1, 2, n), motor_neurons=[0],
        weights=rng.normal(size=(n, n)) * (rng.random((n, n)) < 0.7), input_weights=rng.normal(size=(1, n)),
    )  # fmt: skip


@pytest.mark.parametrize("n", [4, 40])  # straight-line code, and the loop that large circuits get
def test_euler_converges_at_first_order_on_the_equation(n):
    b = circuit(n)

    def flow(t, y):
        return (expit(b.gains * (y + b.biases)) @ b.weights + 0.7 * np.array(b.input_weights[0]) - y) / b.taus

    truth = solve_ivp(flow, (0, 2), np.zeros(n), rtol=1e-10, atol=1e-12).y[:, -1]
    errors = [
        np.abs(el.simulate(Constant(dt=dt), b, keep_brains=True).brains[0]["y"][0] - truth).max() for dt in (0.02, 0.01)
    ]
    assert errors[0] / errors[1] == pytest.approx(2, abs=0.1)
    np.testing.assert_allclose(b.flow(truth, [0.7]), flow(0, truth), atol=1e-12)


def test_a_step_above_the_smallest_time_constant_is_refused():
    with pytest.raises(el.EnactlabError, match="above the smallest time constant"):
        el.simulate(Constant(dt=2), circuit(4))
