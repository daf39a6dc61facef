"""The optimiser: one fit, or many of one shape as a single network."""

import copy
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from stm.models.layers import StackedParameter
from stm.training.policy import Policy

MAX_GRADIENT_NORM = 1.0


class Replicas:
    """Adam with L2 decay and a clipped gradient, on a `[replicas, parameters]` matrix.

    Args:
        networks: one for each replica, with its initial weights. There can be several only if all
            their parameters are `StackedParameter`s.
        policies: one for each replica.
        device: where to train.
        schedule: from the number of a step, counted from 1, to a factor on the learning rate.

    Attributes:
        network: a copy of the first, whose parameters are views of `weights`.
    """

    def __init__(
        self,
        networks: Sequence[nn.Module],
        policies: Sequence[Policy],
        device: str = "cpu",
        schedule: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        self.network, self._schedule = copy.deepcopy(networks[0]).to(device), schedule
        first = _trainable(networks[0])
        self._sizes = [parameter.numel() for parameter in first]
        self._stacked = [isinstance(parameter, StackedParameter) for parameter in first]
        flat = {id(network): self._flat(_trainable(network), 1) for network in set(networks)}
        self.weights = torch.cat([flat[id(network)] for network in networks]).to(device)
        matrices = [
            torch.full_like(p, p.dim() - isinstance(p, StackedParameter) > 1) for p in first
        ]
        self._rate = self.weights.new_tensor([[each.learning_rate] for each in policies])
        self._decay = self.weights.new_tensor([[each.weight_decay] for each in policies])
        self._decay = self._decay * self._flat(matrices, 1).to(device)
        self._mean, self._square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self._steps = torch.zeros_like(self._rate)
        self._bind()

    def gradient(self, loss: Tensor) -> Tensor:
        """`[replicas, parameters]`, from the sum of the replicas' losses."""
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        return self._flat(parts, len(self.weights))

    def step(self, loss: Tensor, moves: Tensor) -> None:
        """Update the replicas for which `moves`, `[replicas, 1]`, is 1 rather than 0."""
        gradient = self.gradient(loss)
        gradient *= (MAX_GRADIENT_NORM / (gradient.norm(dim=1, keepdim=True) + 1e-6)).clamp(max=1)
        gradient.addcmul_(self._decay, self.weights)
        self._steps += moves
        steps = self._steps.clamp(min=1)
        rate = self._rate * self._schedule(steps) if self._schedule else self._rate
        self._mean.lerp_(gradient, 0.1 * moves)
        self._square.lerp_(gradient.square_(), 0.001 * moves)
        spread = (self._square / (1 - 0.999**steps)).sqrt_().add_(1e-8)
        self.weights.addcmul_(self._mean / spread, rate * moves / (0.9**steps - 1))

    def keep(self, replicas: Tensor) -> None:
        """Drop all but these, so that fits that have stopped cost nothing."""
        for name in ("weights", "_decay", "_rate", "_mean", "_square", "_steps"):
            setattr(self, name, getattr(self, name)[replicas])
        self._bind()

    def _flat(self, tensors: Sequence[Tensor], replicas: int) -> Tensor:
        parts = zip(tensors, self._sizes, strict=True)
        return torch.cat([part.reshape(replicas, size) for part, size in parts], dim=1).detach()

    def _bind(self) -> None:
        """Make the network's parameters views of `weights`."""
        views: dict[Tensor, nn.Parameter] = {}
        parts = self.weights.split(self._sizes, dim=1)
        for old, part, stacked in zip(_trainable(self.network), parts, self._stacked, strict=True):
            view = part.view((len(part), *old.shape[1:]) if stacked else old.shape)
            views[old] = StackedParameter(view) if stacked else nn.Parameter(view)
        for name, old in list(self.network.named_parameters(remove_duplicate=False)):
            owner, _, attribute = name.rpartition(".")
            setattr(self.network.get_submodule(owner), attribute, views.get(old, old))
        self._parameters = list(views.values())


def _trainable(network: nn.Module) -> list[nn.Parameter]:
    return [each for each in network.parameters() if each.requires_grad and not is_lazy(each)]
