"""Pretrained models from Hugging Face that turn photographs and texts into vectors."""

from zslcore.features.encoders.images import ImageEncoder
from zslcore.features.encoders.models import is_joint_model
from zslcore.features.encoders.texts import MeanPooled, TextEncoder, open_text_encoder

__all__ = ["ImageEncoder", "MeanPooled", "TextEncoder", "is_joint_model", "open_text_encoder"]
