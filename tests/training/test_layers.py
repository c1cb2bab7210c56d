import pytest
import torch
from torch.testing import assert_close

from fairrep.training.layers import Linear
from fairrep.training.streams import Streams


@pytest.mark.parametrize("n_out", [1, 2, 4, 5])
def test_a_stacked_layer_equals_each_models_own_product(n_out):
    torch.manual_seed(0)
    layer = Linear(7, n_out, Streams([0, 1, 2]))
    x, upstream = torch.randn(3, 9, 7, requires_grad=True), torch.randn(3, 9, n_out)
    inputs = [x, layer.weight, layer.bias]
    ours = layer(x)
    plain = torch.stack([rows @ weight + bias for rows, weight, bias in zip(*inputs, strict=True)])
    assert_close(ours, plain)
    assert_close(*(torch.autograd.grad(output, inputs, upstream) for output in (ours, plain)))
