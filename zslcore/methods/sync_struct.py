"""Changpinyo, Chao, Gong and Sha, "Synthesized Classifiers for Zero-Shot Learning", CVPR 2016.

Every class's linear classifier is a weighted mean of the classifiers of all phantom classes, trained with the
structured loss. It is ``scct-struct`` with an uncut graph. Inductive.
"""

from zslcore.methods.scct import SCCT, SHARED, with_defaults


class SynCStructured(SCCT, isolated=False):
    """SynC with the structured loss, which asks for a wider margin between classes whose vectors are further apart."""

    name = "sync-struct"
    title = "SynC (structured)"
    settings = with_defaults(SHARED, sharpness=0.5, phantom_ridge=1e-5, regularization=1.0)
    structured = True
