import numpy as np
import pytest

from models.networks.convolution import Convolution
from models.networks.linear import FloatLinear, IntegerLinear


@pytest.mark.parametrize("kind", [FloatLinear, IntegerLinear])
@pytest.mark.parametrize("rows", [1, 4, 7])
@pytest.mark.parametrize("gain", [0, 1e-6, 1e4])
def test_a_linear_layer_is_a_matrix_product(kind, rows, gain):
    random = np.random.default_rng(0)
    weights, bias = random.normal(size=(32, 2048)), gain * random.normal(size=32)
    x = gain * random.normal(size=(rows, 2048))
    x[0] = gain * weights[0]  # the largest sum that can be
    found = kind(weights.astype("f"), bias.astype("f")).apply(x.astype("f"))
    assert found == pytest.approx(x @ weights.T + bias, rel=1e-4, abs=0.1 * gain + 1e-12)


@pytest.mark.parametrize("steps", [1, 2, 9])
@pytest.mark.parametrize(("reach", "stride", "taps"), [(0, 1, 1), (4, 1, 3), (1, 2, 4)])
def test_a_convolution_is_the_sum_over_its_taps(steps, reach, stride, taps):
    random = np.random.default_rng(0)
    x, layer = random.normal(size=(steps, 5)), random.normal(size=(5 * taps + 1, 64))
    padded = np.pad(np.maximum(x, 0), ((reach, 3 * reach), (0, 0)))
    expected = [
        padded[step * stride + reach * np.arange(taps)].ravel() @ layer[:-1] + layer[-1]
        for step in range(steps // stride)
    ]
    found = Convolution(layer).apply(x.astype("f"), reach=reach, stride=stride)
    assert found == pytest.approx(np.reshape(expected, (-1, 64)), abs=1e-4)
