"""Answers worked out without any of krr-gui's numerics, and data to try them on."""

from pathlib import Path

import numpy as np
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import KernelCenterer, StandardScaler

from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import Monitor, Stopped
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.target import Target

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
PLAIN = {"preprocess": "none", "intercept": False}
KERNEL_CASES = {
    "rbf": {"kernel": "rbf"},
    "laplacian": {"kernel": "laplacian"},
    "matern-0.5": {"kernel": "matern", "nu": 0.5},
    "matern-1.5": {"kernel": "matern", "nu": 1.5},
    "matern-2.5": {"kernel": "matern", "nu": 2.5},
    "poly": {"kernel": "poly", "degree": 3, "coef0": 0.5},
    "linear": {"kernel": "linear"},
}


def demo():
    train, test = (
        np.loadtxt(DATA / name, delimiter=",") for name in ("synthetic_train_200.txt", "synthetic_test_40.txt")
    )
    return train[:, :5], train[:, 5], test[:, :5], test[:, 5]


def sample(rows, inputs=3, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, inputs))
    return X, np.sin(2 * X[:, 0]) + X[:, -1] ** 2 / 2 + 3 + noise * random.normal(size=rows)


def dataset(X, y, Z=None, z=None):
    inputs = tuple(Input(f"x{i}") for i in range(X.shape[1]))
    return Dataset(inputs, Target("y"), X, y, X[:0] if Z is None else Z, y[:0] if z is None else z)


def save_csv(path, X, y=None, names=None):
    table = X if y is None else np.column_stack([X, y])
    names = names or [*(f"x{i}" for i in range(X.shape[1])), "y"][: table.shape[1]]
    np.savetxt(path, table, delimiter=",", header=",".join(names), comments="", fmt="%.17g")
    return path


def kernel_matrix(A, B, kernel="rbf", gamma=1.0, nu=1.5, degree=3, coef0=1.0):
    if kernel == "matern":
        return Matern(length_scale=(2 * gamma) ** -0.5, nu=nu)(A, B)
    return pairwise_kernels(A, B, metric=kernel, filter_params=True, gamma=gamma, degree=degree, coef0=coef0)


def kernels(X, y, Z, preprocess="standardize", intercept=True, **kernel):
    """The training and test kernels and the target's offset, centred as the mathematics says."""
    scaler = StandardScaler(with_mean=preprocess != "none", with_std=preprocess == "standardize").fit(X)
    X = scaler.transform(X)
    Z = scaler.transform(Z)
    K = kernel_matrix(X, X, **kernel)
    T = kernel_matrix(Z, X, **kernel)
    if not intercept:
        return K, T, 0.0
    centerer = KernelCenterer().fit(K)
    return centerer.transform(K), centerer.transform(T), y.mean()


def closed_form(X, y, Z, ridge, **settings):
    K, T, offset = kernels(X, y, Z, **settings)
    return T @ np.linalg.solve(K + ridge * np.eye(len(y)), y - offset) + offset


def sgd(X, y, Z, decay, learning_rate, epochs, **settings):
    """One row at a time. Only the order of the visits is shared with the product."""
    from krr_gui.core.numerics.compiled import visit_order

    K, T, offset = kernels(X, y, Z, **settings)
    scale = 1 / K.diagonal().max()
    w = np.random.default_rng(0).uniform(-0.1, 0.1, len(y)) * scale * np.abs(y - offset).max()
    for epoch in range(epochs):
        for i in visit_order(0, epoch, len(y)):
            w[i] -= learning_rate * scale * (K[i] @ w + offset - y[i])
        w *= 1 - decay
    return T @ w + offset


class Watcher(Monitor):
    """Wants curves, keeps what is published, and stops once `stop_at` of the work is done."""

    wants_curves = True

    def __init__(self, stop_at=2.0):
        self.published = []
        self.stop_at = stop_at
        self.stopping = False

    def check(self):
        if self.stopping:
            raise Stopped

    def progress(self, fraction, text):
        self.stopping = self.stopping or fraction >= self.stop_at
        self.check()

    def publish(self, partial):
        self.published.append(partial)
