"""What steers the training of a network."""

from dataclasses import dataclass
from typing import ClassVar

from stm.models.options import check_counts, check_number


@dataclass(frozen=True)
class Policy:
    """All that may differ between two networks' training. The rest is the same for every one.

    Attributes:
        learning_rate: Adam's.
        weight_decay: the L2 penalty on weight matrices. Biases and other vectors have none.
        epochs: the most that are run.
        patience: the epochs without a better validation loss after which training stops.
        validate_every: the epochs between two looks at that loss. The last epoch has one too.
    """

    learning_rate: float = 0.01
    weight_decay: float = 0.001
    epochs: int = 100
    patience: int = 10
    validate_every: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_counts(epochs=self.epochs, patience=self.patience)
        check_number("learning_rate", self.learning_rate, zero=False)
        check_number("weight_decay", self.weight_decay)
