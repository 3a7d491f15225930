"""The augmenter's losses on the classifiers' outputs. The third is geometry.sliced_wasserstein."""

from torch import Tensor

from ..models.loss import exponential_gap

TEACHER_WEIGHT = 3.0


def teacher_student(student_loss: Tensor, teacher_loss: Tensor, weight: float = TEACHER_WEIGHT) -> Tensor:
    """|1 − exp(CE_s − λ·CE_t)|: zero for samples that the student finds λ times as hard as the teacher."""
    return exponential_gap(student_loss - weight * teacher_loss)


def squared_logits(logits: Tensor) -> Tensor:
    """The supplement's L_g = ‖f_s(x′)²‖, as a root mean square so that it does not grow with the classes."""
    return logits.square().norm() / logits.numel() ** 0.5


def squared_cross_entropy(student_loss: Tensor) -> Tensor:
    """The released code's L_g, with its weight."""
    return 3 * student_loss.square()
