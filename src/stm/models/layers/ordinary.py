"""Letting torch's and PyG's own layers take what a `step` is given."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

_BATCH_NORMS = (nn.BatchNorm1d, nn.LazyBatchNorm1d)


def wants_matrix(layer: nn.Module) -> bool:
    """Whether it takes `[nodes, channels]` only. torch's other layers work on the last axis."""
    from_pyg = any(kind.__module__.startswith("torch_geometric") for kind in type(layer).mro())
    return from_pyg or isinstance(layer, (*_BATCH_NORMS, nn.GroupNorm, nn.PReLU, nn.RNNCellBase))


def adapt_layers(network: nn.Module, replica_axis: bool) -> None:
    """Have batch norms use their running statistics for a lone node, which has no variance.

    With `replica_axis`, also hand `[nodes, 1, channels]` to the layers that want a matrix as
    `[nodes, channels]`, and put the axis back in what they return.
    """
    for layer in network.modules():
        if isinstance(layer, _BATCH_NORMS) or (replica_axis and wants_matrix(layer)):
            hooks = _Hooks(replica_axis)
            # First, since a lazy layer's own hook reads its width from the input.
            layer.register_forward_pre_hook(hooks.before, prepend=True, with_kwargs=True)
            layer.register_forward_hook(hooks.after)


class _Hooks:
    def __init__(self, replica_axis: bool) -> None:
        self.replica_axis = replica_axis

    def before(self, layer: nn.Module, args: Any, kwargs: Any) -> Any:
        self.squeezed, self.training = False, layer.training
        if isinstance(layer, _BATCH_NORMS) and len(args[0]) < 2:
            layer.training = False
        return _each(self._squeeze, (args, kwargs))

    def after(self, layer: nn.Module, args: Any, out: Any) -> Any:
        layer.training = self.training
        return _each(lambda x: x.unsqueeze(1) if x.dim() == 2 else x, out) if self.squeezed else out

    def _squeeze(self, x: Tensor) -> Tensor:
        stacked = self.replica_axis and x.dim() == 3 and x.shape[1] == 1
        self.squeezed |= stacked
        return x.squeeze(1) if stacked else x


def _each(change: Callable[[Tensor], Tensor], value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_each(change, part) for part in value)
    if type(value) is dict:
        return {name: _each(change, part) for name, part in value.items()}
    return change(value) if isinstance(value, Tensor) and value.is_floating_point() else value
