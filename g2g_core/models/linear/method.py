"""The linear parser as a kind of member."""

from collections.abc import Callable
from dataclasses import dataclass

from g2g_core.models.member import Arrays, Member, ModelConfig, TrainingBatches


@dataclass(frozen=True)
class Linear:
    name: str = "LINEAR"
    is_neural: bool = False
    reads_corpus: bool = False
    needs_fine_tuning: bool = False

    def train(self, course: TrainingBatches, earlier: Member | None, progress: Callable[[float], None]) -> Member:
        """Always from scratch, which takes seconds."""
        from g2g_core.models.linear.parser import LinearParser  # numba is slow to import

        return LinearParser.train(course.basis, course.parallel, progress)

    def load(self, basis: ModelConfig, saved: Arrays) -> Member:
        from g2g_core.models.linear.parser import LinearParser  # numba is slow to import

        return LinearParser.load(basis, saved)


LINEAR = Linear()
