"""Layers that take `[nodes, replicas, channels]`, and so train many trials at once."""

from stm.models.layers.graph_attention import GraphAttention
from stm.models.layers.memory_attention import MemoryAttention
from stm.models.layers.stacked import StackedLinear, StackedParameter

Linear = StackedLinear
__all__ = ["GraphAttention", "Linear", "MemoryAttention", "StackedLinear", "StackedParameter"]
