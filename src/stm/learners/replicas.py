"""Many fits of one shape as a single network, each with its own optimiser."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor

from stm.models.network import SnapshotNetwork

MAX_GRADIENT_NORM = 1.0


class Replicas:
    """Adam with L2 decay and a clipped gradient, on a `[replicas, parameters]` matrix.

    Args:
        networks: one for each replica, with its initial weights.
    """

    def __init__(
        self,
        networks: Sequence[SnapshotNetwork],
        learning_rates: Sequence[float],
        weight_decays: Sequence[float],
        device: str = "cpu",
    ) -> None:
        self.network = copy.deepcopy(networks[0]).to(device)
        self._parameters = list(self.network.parameters())
        self._sizes = [parameter[0].numel() for parameter in self._parameters]
        flat = {id(network): _flat(list(network.parameters())).detach() for network in networks}
        self.weights = torch.cat([flat[id(network)] for network in networks]).to(device)
        # Biases and the like are the parameters with one axis beside the replica's.
        decays = _flat([torch.full_like(p, p.dim() > 2) for p in self._parameters])
        self._decay = self.weights.new_tensor(weight_decays).unsqueeze(1) * decays
        self._rate = self.weights.new_tensor(learning_rates).unsqueeze(1)
        self._mean, self._square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self._steps = torch.zeros_like(self._rate)
        self._bind()

    def _bind(self) -> None:
        """Make the network's parameters views of `weights`."""
        parts = self.weights.split(self._sizes, dim=1)
        names = [name for name, _ in self.network.named_parameters()]
        for name, old, part in zip(names, self._parameters, parts, strict=True):
            owner, _, attribute = name.rpartition(".")
            view = torch.nn.Parameter(part.view(len(part), *old.shape[1:]))
            setattr(self.network.get_submodule(owner), attribute, view)
        self._parameters = list(self.network.parameters())

    def gradient(self, loss: Tensor) -> Tensor:
        """`[replicas, parameters]`, from the sum of the replicas' losses."""
        return _flat(torch.autograd.grad(loss, self._parameters, materialize_grads=True))

    def step(self, loss: Tensor, moves: Tensor) -> None:
        """Update the replicas for which `moves`, `[replicas, 1]`, is 1 rather than 0."""
        gradient = self.gradient(loss)
        gradient *= (MAX_GRADIENT_NORM / (gradient.norm(dim=1, keepdim=True) + 1e-6)).clamp(max=1)
        gradient.addcmul_(self._decay, self.weights)
        self._steps += moves
        steps = self._steps.clamp(min=1)
        self._mean.lerp_(gradient, 0.1 * moves)
        self._square.lerp_(gradient.square_(), 0.001 * moves)
        spread = (self._square / (1 - 0.999**steps)).sqrt_().add_(1e-8)
        self.weights.addcmul_(self._mean / spread, self._rate * moves / (0.9**steps - 1))

    def keep(self, replicas: Tensor) -> None:
        """Drop all but these, so that fits that have stopped cost nothing."""
        for name in ("weights", "_decay", "_rate", "_mean", "_square", "_steps"):
            setattr(self, name, getattr(self, name)[replicas])
        self._bind()


def _flat(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([tensor.flatten(1) for tensor in tensors], dim=1)
