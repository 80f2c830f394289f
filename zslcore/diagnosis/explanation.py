"""Why a run is wrong where it is wrong."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch

from zslcore.cache import cached_property
from zslcore.datasets.names import Names
from zslcore.diagnosis import findings, steps
from zslcore.diagnosis.findings import Finding
from zslcore.errors import ZslError
from zslcore.evaluation.scoring import all_scores, top_scores
from zslcore.experiments.result import Run
from zslcore.experiments.tables.text import frame_as_text
from zslcore.tensors import group_means, unit

if TYPE_CHECKING:
    import pandas as pd

_BINS = 15


def diagnose(run: Run) -> "Diagnosis":
    """Explain a run's mistakes on the unseen classes. It works on a saved run too.

    Examples
    --------
    >>> import zslcore
    >>> diagnose(zslcore.run("playground:shift=2", "vcl", projection="kernel")).finding().cause
    'projection'
    """
    return Diagnosis(run)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """Tables and findings about a run. Classes are given by name. What needs test labels says so if there are none."""

    run: Run

    @property
    def labelled(self) -> bool:
        """Whether any unseen test sample has a label."""
        return self.run.unseen_accuracy is not None

    def index(self, name: str) -> int:
        """Return a class's number in the run."""
        return self._names.find(name, "Diagnosis", "correct the name")

    @cached_property
    def _names(self) -> Names:
        return Names(self.run.classes, "the run's classes")

    def _need_labels(self) -> None:
        if not self.labelled:
            raise ZslError("This needs test labels, and no unseen sample has one; label some of the pool.")

    @cached_property
    def answers(self) -> dict[str, np.ndarray]:
        """For each step, the class that its classifier gives each labelled unseen sample, in the pool's order."""
        self._need_labels()
        run, model, seen = self.run, self.run.model, self.run.n_seen
        scored = run.truth >= seen
        where = torch.as_tensor(scored, device=run.pool.device)
        x = model.as_scored(run.pool)[where]
        clusters = names = None
        if model.clusters_ is not None and model.coupling_ is not None:
            clusters = model.clusters_.cpu().numpy()
            likeness = all_scores(model, model.clusters_, False)[:, seen:].T
            names = steps.own_names(model.coupling_.cpu().numpy(), likeness.cpu().numpy())
        final = top_scores(model, run.pool[where], False)[1][:, 0] if run.generalized else run.predicted[scored]
        groups = torch.as_tensor(run.truth[scored] - seen, device=x.device)
        real = unit(group_means(x, groups, len(run.classes) - seen)).cpu().numpy()
        found = steps.chain(x.cpu().numpy(), run.truth[scored] - seen, real, final - seen, clusters, names)
        answers = {step: answer + seen for step, answer in found.items()}
        if not model.uses_centres_:
            answers["scoring"] = answers.pop("projection")
        if run.generalized:
            answers["seen classes" if seen else "rejection"] = run.predicted[scored]
        return answers

    @cached_property
    def losses(self) -> "pd.DataFrame":
        """The points that each step (a column) loses on each unseen class that has samples (a row)."""
        import pandas as pd

        run = self.run
        lost = steps.losses(run.truth[run.truth >= run.n_seen], self.answers, len(run.classes))
        return pd.DataFrame(lost, index=pd.Index(run.classes, name="class")).dropna()

    def steps(self, name: str | None = None) -> "pd.DataFrame":
        """Return the signed steps from 100 to the unseen accuracy, or to one class's. ``lost`` sums to the gap."""
        import pandas as pd

        lost = self.losses.mean() if name is None else self.losses.loc[self._scored(name)]
        ends = [steps.STEPS[step] for step in lost.index]
        return pd.DataFrame(
            {"step": lost.index, "to": ends, "lost": lost.to_numpy(), "accuracy": 100 - lost.to_numpy().cumsum()}
        )

    def _scored(self, name: str) -> str:
        name = self.run.classes[self.index(name)]
        if name not in self.losses.index:
            raise ZslError(f"{name!r} is not an unseen class with labelled test samples; choose one that is.")
        return name

    @cached_property
    def counts(self) -> np.ndarray:
        """(S + U, S + U) How many labelled samples of each class (a row) got each answer."""
        count = len(self.run.classes)
        return steps.confusion(self.run.truth, self.run.predicted, count, count)

    def confusion(self) -> "pd.DataFrame":
        """Return the sample counts of the unseen classes (rows) by answer, with any seen class that was an answer."""
        import pandas as pd

        self._need_labels()
        seen, names = self.run.n_seen, np.array(self.run.classes)
        columns = np.append(np.arange(seen, len(names)), np.flatnonzero(self.counts[seen:, :seen].any(0)))
        return pd.DataFrame(self.counts[seen:, columns], index=names[seen:], columns=names[columns])

    def confused(self, name: str, answer: str) -> np.ndarray:
        """Return the pool positions of the samples of one class that got this answer."""
        return np.flatnonzero((self.run.truth == self.index(name)) & (self.run.predicted == self.index(answer)))

    @cached_property
    def shift(self) -> np.ndarray:
        """(U,) The distance from each unseen centre, at unit length, to its real centre; NaN without either."""
        seen = self.run.n_seen
        distance = (self.run.centres - self.run.real_centres).norm(dim=1).cpu().numpy()
        return np.where(self.counts.any(1) & self.run.model.uses_centres_, distance, np.nan)[seen:]

    @cached_property
    def pull(self) -> np.ndarray:
        """(U,) How often each unseen class is the answer, where 1 is its fair share; a hub has much more.

        With test labels every class counts equally. Without them the fair share is an even one.
        """
        seen = self.run.n_seen
        if self.labelled:
            return steps.shares(self.counts[seen:]).sum(0)[seen:]
        answers = np.bincount(self.run.predicted + 1, minlength=len(self.run.classes) + 1)[seen + 1 :]
        return answers / max(answers.mean(), 1e-9)

    @property
    def hubness(self) -> float:
        """The skewness of ``pull``: near 0 if no class draws more than its share, above 1 if a few are hubs."""
        from scipy.stats import skew

        return float(skew(self.pull)) if np.ptp(self.pull) > 1e-9 else 0.0

    @cached_property
    def classes(self) -> "pd.DataFrame":
        """A row for each unseen class that has samples, the worst first."""
        seen, names = self.run.n_seen, np.array(self.run.classes)
        mistakes = (self.counts - np.diag(self.counts.diagonal()))[seen:]
        table = self.run.per_class().loc[seen:, ["class", "samples", "accuracy"]]
        table = table.assign(
            shift=self.shift, pull=self.pull, taken_for=np.where(mistakes.any(1), names[mistakes.argmax(1)], "")
        ).join(self.losses, on="class", how="inner")
        causes = [steps.main_cause(lost) for lost in table[list(self.answers)].to_dict("records")]
        table.insert(3, "cause", np.where(table["accuracy"] < 100, causes, ""))
        return table.sort_values(["accuracy", "shift"], ascending=[True, False]).reset_index(drop=True)

    def finding(self, name: str | None = None) -> Finding:
        """Say in a sentence where most accuracy is lost, over all unseen classes or on one, and what to try."""
        if name is None and not self.labelled:
            return findings.without_labels(self.run, self.pull)
        if name is None:
            return findings.overall(self.run, self.losses.mean().to_dict())
        name, truth = self._scored(name), self.run.truth[self.run.truth >= self.run.n_seen]
        answers = {step: answer[truth == self.index(name)] for step, answer in self.answers.items()}
        return findings.of_class(self.run, self.index(name), self.losses.loc[name].to_dict(), answers)

    def nearest_seen(self, name: str, top: int = 5) -> "pd.DataFrame":
        """Return the seen classes most like a class by their vectors and, with test labels, by their samples.

        The numbers are cosines. Where the two lists disagree, the class vector leads the projection astray.
        Where no class is seen, the other unseen ones are listed.
        """
        import pandas as pd

        run, index = self.run, self.index(name)
        others = np.arange(run.n_seen) if run.n_seen else np.delete(np.arange(len(run.classes)), index)
        vectors = unit(torch.tensor(run.class_vectors))
        cosines = {"vector": vectors[others] @ vectors[index]}
        if self.counts[index].any():
            centres = run.centres if run.n_seen else run.real_centres
            cosines["samples"] = centres[others] @ run.real_centres[index]
        columns: dict[str, list[str] | list[float]] = {}
        for by, cosine in cosines.items():
            best = cosine.topk(min(top, len(others)))
            columns[f"by {by}"] = [run.classes[others[near]] for near in best.indices.tolist()]
            columns[f"{by} cosine"] = best.values.tolist()
        return pd.DataFrame(columns)

    def rivals(self, name: str) -> list[str]:
        """Return the other classes: first those that this one is taken for, then those described most alike."""
        index, vectors = self.index(name), self.run.class_vectors
        order = np.lexsort([np.linalg.norm(vectors - vectors[index], axis=1), -self.counts[index]])
        return [self.run.classes[other] for other in order if other != index]

    def separating(self, name: str, other: str, top: int = 10) -> "pd.DataFrame":
        """Return the attributes in which two classes differ most, with the ``first`` and ``second`` one's values."""
        import pandas as pd

        first, second = (self.run.class_vectors[self.index(each)] for each in (name, other))
        table = pd.DataFrame({"attribute": self.run.record.attribute_names, "first": first, "second": second})
        table = table.assign(difference=first - second).query("difference != 0")
        return table.sort_values("difference", key=abs, ascending=False, kind="stable").head(top)

    @cached_property
    def reliability(self) -> "pd.DataFrame":
        """For each of 15 bins of probability that has labelled samples: their mean probability, accuracy and number."""
        import pandas as pd

        self._need_labels()
        run, scored = self.run, self.run.truth >= 0
        table = pd.DataFrame({"probability": run.probabilities.astype(float), "accuracy": run.best[1] == run.truth})
        bins = table[scored].groupby(np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], run.probabilities[scored]))
        return bins.mean().assign(samples=bins.size()).reset_index(drop=True)

    @property
    def calibration_error(self) -> float:
        """The expected calibration error: the mean gap between probability and accuracy, from 0 to 1."""
        table = self.reliability
        return float(np.average((table["probability"] - table["accuracy"]).abs(), weights=table["samples"]))

    @cached_property
    def margins(self) -> np.ndarray:
        """(m,) By how much each pool sample's best score beats its second best. No label is needed."""
        run = self.run
        if len(run.classes) - run.n_seen < 2 and not run.generalized:
            return np.zeros(len(run.pool))
        best, _ = top_scores(run.model, run.pool, run.generalized, 2)
        return best[:, 0] - best[:, 1]

    @cached_property
    def blind(self) -> "pd.DataFrame":
        """What needs no test label, for each unseen class, the least sure first.

        That is how many samples it is given, their median margin, and the size of its clusters if the method has any.
        """
        import pandas as pd

        run, model, seen = self.run, self.run.model, self.run.n_seen
        table = run.per_class().loc[seen:, ["class", "predicted"]]
        table["margin"] = pd.Series(self.margins).groupby(run.predicted).median()
        if model.clusters_ is not None and model.coupling_ is not None:
            kept = model.as_scored(run.pool)[slice(None) if model.kept_ is None else model.kept_]
            rivals = unit(model.centres_[:seen]) if run.generalized else model.clusters_[:0]
            member = (kept @ torch.cat([model.clusters_, rivals]).T).argmax(1)
            sizes = torch.bincount(member, minlength=len(model.clusters_))[: len(model.clusters_)]
            has_cluster = model.coupling_.any(1)
            table["cluster size"] = torch.where(has_cluster, sizes[model.coupling_.argmax(1)], 0).cpu().numpy()
        return table.sort_values("margin", na_position="first").reset_index(drop=True)

    def report(self, name: str | None = None, top: int = 10) -> str:
        """Return the diagnosis as text: of the run with its ``top`` worst classes, or of one class."""
        if name is not None and not self.labelled:
            parts = [self.nearest_seen(name).round(2).to_string(index=False)]
        elif name is not None:
            rival = self.classes.set_index("class").loc[self._scored(name), "taken_for"]
            parts = [str(self.finding(name)), frame_as_text(self.steps(name))]
            parts.append(self.nearest_seen(name).round(2).to_string(index=False))
            if rival and not self.run.record.same_space:  # the dimensions of an encoded name mean nothing
                table = self.separating(name, rival, top).drop(columns="difference")
                parts.append(table.set_axis(["attribute", name, rival], axis=1).round(2).to_string(index=False))
        elif self.labelled:
            rounded = self.classes.head(top).astype({"shift": float, "pull": float}).round({"shift": 2, "pull": 2})
            worst = frame_as_text(rounded, ["shift", "pull"])
            parts = [
                str(self.finding()),
                frame_as_text(self.steps()),
                worst,
                str(self.finding(self.classes["class"][0])),
            ]
        else:
            parts = [str(self.finding()), self.blind.head(top).round(3).to_string(index=False)]
        return "\n\n".join([str(self.run), *parts])

    def __str__(self) -> str:
        return self.report()

    def __repr__(self) -> str:
        return str(self)
