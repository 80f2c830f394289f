import numpy as np
import pytest
import torch

import zslcore
from zslcore import METHODS, ZslError
from zslcore.cache import cached
from zslcore.evaluation.scoring import all_scores
from zslcore.features.spaces import Space
from zslcore.features.whitening import whiten
from zslcore.methods import VCL, Refine, for_attributes

CPU = torch.device("cpu")


@pytest.mark.parametrize("name", for_attributes())
def test_a_method_takes_arrays_or_tensors_and_changes_neither(name):
    data = zslcore.load("playground:shift=0")
    order = np.random.default_rng(0).permutation(40)  # seen and unseen classes in any order
    pool = data.sample_roles == "unseen"
    arrays = [
        data.features[data.train],
        np.argsort(order)[data.labels[data.train]],
        data.class_vectors[order],
        data.features[pool],
    ]
    copies = [array.copy() for array in arrays]
    model = METHODS[name]().fit(*arrays)
    predicted = model.predict(arrays[3])
    assert (order[predicted] == data.labels[pool]).mean() > 0.7
    assert (model.classes_[model.decision_function(arrays[3]).argmax(1)] == predicted).all()
    assert (METHODS[name]().fit(*map(torch.tensor, arrays)).predict(torch.tensor(arrays[3][:5])) == predicted[:5]).all()
    assert all(map(np.array_equal, arrays, copies))


@pytest.mark.parametrize("name", for_attributes())
def test_a_seed_repeats(task, name):
    first = METHODS[name](seed=3).fit(task).centres_
    cached.clear()
    assert torch.equal(METHODS[name](seed=3).fit(task).centres_, first)


def _changes():
    for name, method in METHODS.items():
        for setting in method.settings:
            if name not in ("cdvsc", "bmvsc", "sync", "transclip") and not setting.name.startswith(
                ("filter", "rematch")
            ):
                yield pytest.param(method, setting, id=f"{name}-{setting.name}")


@pytest.mark.parametrize(("method", "setting"), list(_changes()))
def test_each_setting_reaches_the_solver_through_the_cache(method, setting):
    base = {name: values[0] for name, values in setting.when.items()}
    others = setting.choices or ((False, True) if setting.kind is bool else setting.steps[1::2] or (5,))

    def scores(draw, **settings):
        run = zslcore.run(f"playground:shift=1.5,overlap=1.5,draw={draw}", method, **base | settings)
        return all_scores(run.model, run.pool, True)

    assert any(
        not torch.equal(scores(draw), scores(draw, **{setting.name: value})) for draw in range(5) for value in others
    )


def test_whitening_equalises_the_within_class_scatter():
    random = np.random.default_rng(0)
    labels = random.integers(4, size=4000)
    x = 100 + random.normal(size=(4, 6))[labels] + random.normal(size=(4000, 6)) * [5, 1, 1, 0.5, 2, 1]
    x = (x * [1, -1, 1, -1, 1, -1]).astype(np.float32)
    space, train = whiten(x, torch.tensor(labels), 512, shrinkage=1e-9)
    torch.testing.assert_close(space(x, CPU), train, atol=2e-2, rtol=0)
    white = (Space()(x, CPU).double() @ space.matrix.double()).numpy()
    scatter = np.cov((white - np.stack([white[labels == c].mean(0) for c in range(4)])[labels]).T)
    np.testing.assert_allclose(scatter / scatter[0, 0], np.eye(6), atol=0.02)


def test_reduction_keeps_the_directions_of_the_class_means():
    random = np.random.default_rng(0)
    labels = random.integers(5, size=600)
    x = (random.normal(size=(5, 200))[labels] + random.normal(size=(600, 200))).astype(np.float32)
    space, train = whiten(x, torch.tensor(labels), 12)
    means = torch.stack([Space()(x[labels == c], CPU).mean(0) for c in range(5)]).diff(dim=0)
    assert train.shape == (600, 12)
    assert ((means @ torch.linalg.qr(space.matrix).Q).norm(dim=1) > 0.999 * means.norm(dim=1)).all()


def test_misuse_is_explained(task):
    with pytest.raises(ZslError, match="not fitted"):
        VCL().predict([[1.0]])
    with pytest.raises(ZslError, match="1 features, but the model needs 24"):
        Refine().fit(task).predict([[1.0]])
    with pytest.raises(ZslError, match="one of network, kernel"):
        VCL(projection="linear")
    with pytest.raises(ZslError, match="row numbers"):
        VCL().fit([[1.0], [2.0]], ["a", "b"], [[1.0], [2.0], [3.0]])
