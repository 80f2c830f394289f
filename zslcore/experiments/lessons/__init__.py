"""Short lessons: their words and controls. ``trials`` has what each one fits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from zslcore.datasets.builtin.playground import KNOBS
from zslcore.experiments.lessons import trials
from zslcore.experiments.lessons.trials import Outcome
from zslcore.settings import Setting, resolve

_KNOBS = {knob.name: knob for knob in KNOBS}


@dataclass(frozen=True, eq=False)
class Lesson:
    """A lesson's words (Markdown and LaTeX) and controls. Call it with values of the controls."""

    title: str
    text: str
    formula: str
    task: str
    controls: tuple[Setting, ...]
    work: Callable[..., Outcome]

    def __call__(self, **values: Any) -> Outcome:
        return self.work(**resolve(self.controls, values, "This lesson"))


LESSONS = {
    "zsl": Lesson(
        "What ZSL is",
        "Zero-shot learning names classes of which it has seen no example. Every class has a description $a$, such as "
        "*has a top bar, is symmetric*. On Latin letters and digits the model learns a map $f$ from a description to "
        "the place where that class's images lie. A Greek or Cyrillic letter then goes to the nearest such place.",
        r"\hat y(x) = \arg\min_u \lVert x - f(a_u) \rVert^2",
        "Take attributes away until letters share a description.",
        (trials.ATTRIBUTES,),
        trials.described,
    ),
    "shift": Lesson(
        "Domain shift",
        "The map $f$ was fitted to seen classes, so an unseen class's *synthetic centre* $f(a_u)$ misses its *real "
        "centre* $c_u$. A transductive method pulls the synthetic centres towards the clusters of the unlabelled "
        "test samples. That helps as long as the classes overlap so little that the clusters are the classes.",
        r"\text{shift}_u = \lVert f(a_u) - c_u \rVert",
        "Change the shift, then the overlap. Which of the two can alignment repair?",
        (replace(_KNOBS["shift"], default=2.0), replace(_KNOBS["overlap"], default=0.4)),
        trials.shifted,
    ),
    "couplings": Lesson(
        "Three couplings",
        "Which centre is pulled to which cluster? **Chamfer** joins each to its nearest, so several centres can "
        "crowd on one cluster: the many-to-one failure. **Bipartite** matching is strictly one to one. "
        "**Wasserstein** is its soft form, and can split a centre between clusters.",
        r"L = L_\text{seen} + \beta \sum_{u,k} P_{uk} \lVert f(a_u) - c_k \rVert^2",
        "Lower the shift until Chamfer is right. Then make the classes unequal: large ones split into several "
        "clusters, and matching one to one does harm.",
        (replace(_KNOBS["shift"], default=1.5), _KNOBS["imbalance"]),
        trials.coupled,
    ),
    "clusters": Lesson(
        "Unknown K",
        "Clustering needs the number of classes in the pool, $K$, which is often unknown. With too few clusters, "
        "letters merge and their centres are pulled to a point between them. With a few too many, letters split, "
        "which does less harm.",
        r"\min_{c_1, \dots, c_K} \sum_x \min_k \lVert x - c_k \rVert^2",
        "Compare four clusters too few with four too many.",
        (trials.CLUSTERS,),
        trials.counted,
    ),
    "unrelated": Lesson(
        "Unrelated images",
        "A real pool also holds images of no listed class. They form clusters of their own, which draw synthetic "
        "centres away. A filter gives the pool spare clusters that belong to no class, and leaves out what they "
        "take. Samples that are left out are still classified.",
        r"\text{keep } x \iff \arg\min_k \lVert x - c_k \rVert \notin \text{spare}",
        "Switch the filter on. Then take the unrelated images away, and check that it does a clean pool no harm.",
        (trials.UNRELATED, trials.FILTER),
        trials.polluted,
    ),
    "phantoms": Lesson(
        "Phantom classes",
        "SCCT builds an unseen class's classifier $w_u$ by blending those of $R$ *phantom classes* $v_r$, which here "
        "sit at the seen letters. Only the $R_n$ phantoms with the nearest descriptions take part. One or two are "
        "too few to make something new; distant ones add little.",
        r"w_u = \sum_{r \in N(u)} s_{ur} v_r, \quad s_{ur} \propto e^{-g \lVert a_u - b_r \rVert^2}",
        "Find the share of the phantoms beyond which more do not help.",
        (trials.NEIGHBOUR_SHARE,),
        trials.blended,
    ),
    "names": Lesson(
        "Names alone",
        "An encoder that reads both samples and class names needs no seen class: a message goes to the nearest name "
        "$a_u$. But a name is a synthetic centre too, and lies away from its class's messages. Unlabelled messages "
        "show where the classes really are, and Refine moves the names there.",
        r"\hat y(x) = \arg\max_u \cos(x, a_u)",
        "Shrink the pool. With few messages there is little to learn from, and the names stay where they are.",
        (trials.POOL,),
        trials.named,
    ),
    "labels": Lesson(
        "A few labels",
        "A label tells most where the model is in doubt, and where many other samples share that doubt. So the "
        "samples to label are chosen by the *margin* between the two likeliest classes, among their neighbours. "
        "Labelled samples are never scored.",
        r"\text{margin}(x) = p(y_1 \mid x) - p(y_2 \mid x)",
        "Compare one chosen label a class with several random ones. Then try it yourself on the Label page.",
        (trials.LABELS,),
        trials.labelled,
    ),
}
