"""The rivals' losses against calculations written out by hand, and their fits against scikit-learn's."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression

import zslcore
from zslcore.methods import ALE, DAP, EXEM, QFSL, SJE, DeViSE, SCCTStructured, SynCStructured
from zslcore.progress import silent
from zslcore.solvers import adversarial, bilinear, logistic
from zslcore.solvers.coordinates import Coordinates, class_embedding
from zslcore.solvers.descent import Adam, Chance

CPU = torch.device("cpu")


def random_scores(seed):
    random = np.random.default_rng(seed)
    return 2 * random.normal(size=(30, 7)), random.integers(5, size=30)


@pytest.mark.parametrize(("method", "expected"), [(DeViSE, 2.5), (SJE, 2.0), (ALE, (1 + 1 / 2) / 2 * 2.5)])
def test_a_ranking_loss_of_one_sample_is_as_worked_by_hand(method, expected):
    scores = torch.tensor([[1.0, 2.0, 0.5, -3.0]])  # the wrong classes violate the margin by 2, 0.5 and 0
    assert method.loss(scores, torch.tensor([0])).item() == pytest.approx(expected)
    assert method.loss(scores, torch.tensor([1])).item() == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_ranking_losses_are_their_formulas(seed):
    scores, labels = random_scores(seed)
    expected = {DeViSE: [], SJE: [], ALE: []}
    for row, label in zip(scores, labels, strict=True):
        terms = [1 + score - row[label] for score in np.delete(row, label) if 1 + score > row[label]]
        expected[DeViSE].append(sum(terms))
        expected[SJE].append(max(terms, default=0))
        expected[ALE].append(sum(term / (k + 1) / len(terms) for term in terms for k in range(len(terms))))
    for method, losses in expected.items():
        assert method.loss(torch.tensor(scores), torch.tensor(labels)).item() == pytest.approx(np.mean(losses))


@pytest.mark.parametrize("seed", range(3))
def test_qfsls_losses_are_minus_the_log_of_the_right_class_and_of_all_unseen_classes(seed):
    scores, labels = random_scores(seed)
    odds, tensor = softmax(scores, axis=1), torch.tensor(scores)
    assert QFSL.loss(tensor, torch.tensor(labels)).item() == pytest.approx(-np.log(odds[range(30), labels]).mean())
    assert QFSL.bias_loss(tensor, 5).item() == pytest.approx(-np.log(odds[:, 5:].sum(1)).mean())


def test_qfsl_reads_the_pool_only_through_its_bias_loss():
    data = zslcore.load("playground")
    arrays = data.features[data.train], data.labels[data.train], data.class_vectors[:40]
    pool = data.features[data.sample_roles == "unseen"]

    def centres(pool, weight):
        return QFSL(bias_weight=weight, steps=5).fit(*arrays, pool).centres_

    assert torch.equal(centres(pool, 0), centres(pool[:9], 0))
    assert not torch.equal(centres(pool, 0.2), centres(pool[:9], 0.2))


def test_descent_finds_the_minimum_of_a_loss_of_any_scale():
    target = torch.tensor([[1.0, -2.0], [0.5, 3.0]])
    for scale in (1e-4, 1e4):
        found = bilinear.descend(lambda w, k=scale: k * (w - target).square().sum(), 0 * target, 200, 0.1, silent)
        torch.testing.assert_close(found, target, atol=0.01, rtol=0)


def test_adams_first_step_moves_each_weight_downhill_by_the_learning_rate():
    weights = torch.ones(3)
    Adam([weights]).step(weights @ torch.tensor([5.0, -0.01, 0.0]), 0.1)
    assert weights.tolist() == pytest.approx([0.9, 1.1, 1.0])


def test_the_yes_or_no_loss_and_its_gradient_are_the_log_likelihoods():
    scores = torch.tensor(random_scores(0)[0], requires_grad=True)
    targets = torch.tensor(random_scores(1)[0] > 0).double()
    expected = -torch.where(targets == 1, scores.sigmoid(), 1 - scores.sigmoid()).log().sum()
    torch.testing.assert_close(logistic.YesOrNo(targets).value(scores), expected)
    torch.testing.assert_close(
        logistic.YesOrNo(targets).gradient(scores.detach()), *torch.autograd.grad(expected, scores)
    )


def test_dap_is_the_product_of_attribute_posteriors_over_their_priors(task, problem):
    x, pool = (Coordinates.of(problem.train)(part).numpy() for part in (problem.train, problem.pool))
    present = (problem.vectors > problem.seen_vectors.mean(0)).numpy()
    expected = np.zeros((len(pool), 8))
    for has in present.T:
        classifier = LogisticRegression(C=1 / (2 * 3), fit_intercept=False, tol=1e-8)
        classifier.fit(np.c_[x, np.ones(len(x))], has[problem.labels])
        posterior = classifier.predict_proba(np.c_[pool, np.ones(len(pool))])
        prior = np.array([1 - has[:32].mean(), has[:32].mean()])
        expected += np.log(posterior / prior)[:, has[32:].astype(int)]
    scores = DAP(regularization=3).fit(task).decision_function(task.pool[:])
    np.testing.assert_allclose(softmax(scores, axis=1), softmax(expected, axis=1), atol=0.02)


@pytest.mark.parametrize("standardize", [False, True])
def test_exem_is_the_nearest_exemplar_that_kernel_ridge_predicts(task, problem, standardize):
    pca, vectors = PCA().fit(problem.train.double()), problem.vectors.double().numpy()
    x, pool = pca.transform(problem.train), pca.transform(problem.pool)
    classes = [x[problem.labels == label] for label in range(32)]
    means = np.array([samples.mean(0) for samples in classes])
    deviations = np.mean([samples.std(0) for samples in classes], axis=0) if standardize else 1
    regression = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.5 / pdist(vectors[:32], "sqeuclidean").mean())
    exemplars = regression.fit(vectors[:32], means - means.mean(0)).predict(vectors[32:]) + means.mean(0)
    expected = -cdist(pool / deviations, exemplars / deviations, "sqeuclidean")
    scores = EXEM(sharpness=0.5, ridge=0.1, standardize=standardize).fit(task).decision_function(task.pool[:])
    differences = [(table - table.mean(1, keepdims=True)).ravel() for table in (scores, expected)]
    np.testing.assert_allclose(*(table / table.std() for table in differences), atol=0.01)


def test_sync_struct_is_scct_struct_with_every_neighbour(task):
    shared = {"sharpness": 2, "phantom_ridge": 1e-4, "regularization": 1}
    uncut = SCCTStructured(neighbor_fraction=1, **shared).fit(task)
    assert torch.equal(SynCStructured(**shared).fit(task).centres_, uncut.centres_)


@pytest.fixture
def critic():
    """A critic, the same function as a plain network, and real samples, made samples and class vectors."""
    chance = Chance(0, CPU)
    ours = adversarial.Critic.random(3, 16, 5, chance)._replace(bias=chance.normal(16))
    for weight in ours:
        weight.requires_grad_()

    def plain(x, vectors):
        hidden = torch.cat([x, vectors], 1) @ torch.cat([ours.of_sample, ours.of_vector]) + ours.bias
        return torch.maximum(hidden, 0.2 * hidden) @ ours.second

    return ours, plain, chance.normal(20, 5), chance.normal(20, 5), chance.normal(20, 3)


def test_the_critics_loss_and_its_gradients_are_those_of_differentiating_twice(critic):
    ours, plain, real, fake, vectors = critic
    blend = torch.linspace(0, 1, 20)[:, None]
    between = ((1 - blend) * real + blend * fake).requires_grad_()
    (slope,) = torch.autograd.grad(plain(between, vectors).sum(), between, create_graph=True)
    expected = plain(fake, vectors).mean() - plain(real, vectors).mean() + 10 * ((slope.norm(dim=1) - 1) ** 2).mean()
    loss = ours.loss(real, fake, vectors, blend)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, ours), torch.autograd.grad(expected, ours))


def test_the_generators_loss_adds_the_seen_classifiers_to_minus_the_critics_value(critic):
    ours, plain, _, fake, vectors = critic
    guide, labels = Chance(1, CPU).normal(4, 6), torch.arange(20) % 4
    odds = softmax(np.c_[fake, np.ones(20)] @ guide.numpy().T, axis=1)[range(20), labels]
    expected = -plain(fake, vectors).mean().item() - 0.3 * np.log(odds).mean()
    assert adversarial.generator_loss(fake, vectors, labels, ours, guide, 0.3).item() == pytest.approx(expected, 1e-5)


def test_the_generator_learns_the_mean_of_each_class_without_a_guide():
    chance, labels = Chance(0, CPU), torch.arange(400) % 2
    means, vectors = 0.8 * chance.normal(2, 64), 4 * torch.eye(2)
    x = means[labels] + 0.6 * chance.normal(400, 64)
    training = adversarial.Training(steps=80, hidden=64, rate=0.005, guidance=0, seed=0)
    made = adversarial.train(x, labels, vectors, torch.zeros(2, 65), training, silent)(vectors[labels], chance)
    made_means = torch.stack([made[0::2].mean(0), made[1::2].mean(0)])
    assert (made_means - means).norm() < 0.5 * means.norm()  # it starts at 1


@pytest.mark.parametrize("components", [None, 3, 50])
def test_a_classifier_scores_alike_inside_and_outside_the_coordinates(problem, components):
    coordinates = Coordinates.of(problem.train, components)
    inside = coordinates(problem.pool)
    weights = Chance(0, CPU).normal(4, inside.shape[1])
    outside, intercepts = coordinates.outside(weights, torch.arange(4.0))
    torch.testing.assert_close(problem.pool @ outside.T + intercepts, inside @ weights.T + torch.arange(4.0))


def test_a_few_directions_of_wide_samples_are_the_principal_ones():
    x = Chance(0, CPU).normal(32, 100) * torch.tensor([60, 30, 20, 10] + [1] * 96)
    overlap = Coordinates.of(x, 4).directions.numpy().T @ PCA(4).fit(x).components_.T
    np.testing.assert_allclose(np.abs(overlap.diagonal()), 1, atol=0.02)


def test_unwhitened_class_vectors_keep_their_angles_around_the_seen_mean(problem):
    centred = problem.vectors - problem.seen_vectors.mean(0)
    embedded = class_embedding(problem.vectors, 32, whitening=0)
    np.testing.assert_allclose(pdist(embedded, "cosine"), pdist(centred, "cosine"), atol=1e-5)


@pytest.mark.parametrize("method", ["dap", "ale", "exem", "qfsl", "f-clswgan"])
def test_seen_classes_that_cannot_be_told_apart_give_finite_scores(method):
    model = zslcore.METHODS[method](features="l2").fit([[1, 2]] * 4, [0, 0, 1, 1], [[1, 0], [1, 0], [0, 1]], [[2, 1]])
    assert np.isfinite(model.decision_function([[1, 2]])).all()


@pytest.mark.real_data
def test_the_bilinear_rivals_are_no_straw_men_on_cub(real_data):
    cub = zslcore.load(real_data / "cub-vgg")

    def accuracy(method, **settings):
        return zslcore.run(cub, method, features="l2", **settings).unseen_accuracy

    assert min(map(accuracy, ("ale", "devise", "sje"))) > accuracy("eszsl") - 5
    assert accuracy("qfsl") > accuracy("qfsl", bias_weight=0)
