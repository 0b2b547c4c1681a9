"""The loops that numpy cannot express. Importing numba takes a second, so import this module where it is used."""

import hashlib
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile

from krr_gui.core.types import Floats, Indices

FAST = {"contract", "nnan", "nsz"}  # Adding "reassoc" would undo the deliberate rounding in exp.
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", covariant=True)


class _Compiled(Protocol[Arguments, Result]):
    py_func: Callable[..., Any]

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result: ...


class _FilesByContent(IndexDataCacheFile):
    """A cache that names each file of compiled code after everything that it was compiled from.

    numba's own scheme numbers the files, and writes its index before them. After an update and one failed write, or
    when two processes compile at once, that index can point at the code of another kernel.
    """

    def _name(self, key: object) -> str:
        inlined = Path(__file__).stat().st_mtime  # The loops of other modules have this one's exp built in.
        digest = hashlib.sha256(repr((self._version, self._source_stamp, inlined, key)).encode()).hexdigest()
        return f"{self._index_name.removesuffix('.nbi')}.{digest[:24]}.nbc"

    def save(self, key: object, data: object) -> None:
        self._save_data(self._name(key), data)  # type: ignore[no-untyped-call]

    def load(self, key: object) -> object:
        with suppress(OSError):
            return self._load_data(self._name(key))  # type: ignore[no-untyped-call]
        return None


class _SafeCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _FilesByContent(self._cache_path, self._impl.filename_base, stamp)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk, numba's own cache would fail the call that has just been compiled.
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def compiled(**options: Any) -> Callable[[Callable[Arguments, Result]], _Compiled[Arguments, Result]]:
    def compile_lazily(function: Callable[Arguments, Result]) -> _Compiled[Arguments, Result]:
        dispatcher = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # There is no folder to write to, so each launch compiles afresh.
            dispatcher._cache = _SafeCache(function)
        return cast(_Compiled[Arguments, Result], dispatcher)

    return compile_lazily


@compiled()
def visit_order(seed: int, epoch: int, count: int) -> Indices:
    """Return a Fisher-Yates shuffle that depends only on the seed and the epoch, so that pausing cannot change it."""
    order = np.arange(count)
    state = (np.uint64(seed) << np.uint64(32)) + np.uint64(epoch)
    for last in range(count - 1, 0, -1):
        state += np.uint64(0x9E3779B97F4A7C15)  # SplitMix64
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        other = np.int64(((bits >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32))
        order[last], order[other] = order[other], order[last]
    return order


@compiled(fastmath={"contract"})
def visit(kernel: Floats, order: Indices, weights: Floats, errors: Floats, step: float) -> None:
    """Visit the rows in `order`, keeping errors = K w − y current."""
    whole = len(order) - len(order) % 4
    for v in range(0, whole, 4):  # Four visits share one pass over the errors.
        i = order[v]
        j = order[v + 1]
        k = order[v + 2]
        m = order[v + 3]
        p = kernel[order[v]]
        q = kernel[order[v + 1]]
        r = kernel[order[v + 2]]
        s = kernel[order[v + 3]]
        a = step * errors[i]
        b = step * (errors[j] - a * p[j])
        c = step * (errors[k] - a * p[k] - b * q[k])
        d = step * (errors[m] - a * p[m] - b * q[m] - c * r[m])
        weights[i] -= a
        weights[j] -= b
        weights[k] -= c
        weights[m] -= d
        for n in range(len(errors)):
            errors[n] = errors[n] - a * p[n] - b * q[n] - c * r[n] - d * s[n]
    for v in range(whole, len(order)):
        a = step * errors[order[v]]
        p = kernel[order[v]]
        weights[order[v]] -= a
        for n in range(len(errors)):
            errors[n] -= a * p[n]


@compiled()
def run_epochs(
    kernel: Floats,
    y: Floats,
    weights: Floats,
    errors: Floats,
    step: float,
    decay: float,
    seed: int,
    first: int,
    records: Floats,
) -> None:
    for epoch in range(len(records)):
        order = visit_order(seed, first + epoch, len(y))
        visit(kernel, order, weights, errors, step)
        for n in range(len(y)):
            weights[n] *= 1 - decay
            records[epoch, 0, n] = weights[n]
            records[epoch, 1, n] = (errors[n] + y[n]) * (1 - decay)
            errors[n] = records[epoch, 1, n] - y[n]


@compiled()
def distances(rows: Floats, columns: Floats, first: int, count: int, squared: bool) -> Floats:
    """Return Manhattan or squared distances from each row to `count` points, the columns from `first` on."""
    out = np.zeros((len(rows), count))
    for group in range(0, len(rows), 8):  # Eight rows reuse each stretch of `columns` while it is in cache.
        for feature in range(rows.shape[1]):
            others = columns[feature, first : first + count]
            for i in range(group, min(group + 8, len(rows))):
                total = out[i]
                value = rows[i, feature]
                for j in range(count):
                    gap = value - others[j]
                    total[j] += gap * gap if squared else abs(gap)
    return out


@compiled(fastmath=True)
def weighted_gaps(weights: Floats, columns: Floats) -> Floats:
    """Return out[i, f] = Σ_k weights[i, k] · |x[i, f] − x[k, f]|, where `columns` is x transposed."""
    out = np.zeros((len(weights), len(columns)))
    for i in range(len(weights)):
        row = weights[i]
        for feature in range(len(columns)):
            values = columns[feature]
            total = 0.0
            for k in range(len(row)):
                total += row[k] * abs(values[i] - values[k])
            out[i, feature] = total
    return out


@compiled(fastmath=True)
def traced_gaps(weights: Floats, columns: Floats) -> Floats:
    """Return the sums over i of `weighted_gaps`, from the lower triangle of symmetric weights."""
    out = np.zeros(len(columns))
    for i in range(len(weights)):
        row = weights[i]
        for feature in range(len(columns)):
            values = columns[feature]
            total = 0.0
            for k in range(i):
                total += row[k] * abs(values[i] - values[k])
            out[feature] += 2 * total
    return out


_TAYLOR = tuple((1 / math.factorial(power), 1 / math.factorial(power + 1)) for power in range(10, -1, -2))
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest whole number in the lowest bits.
_SHORT_TAYLOR = tuple(np.float32(1 / math.factorial(power)) for power in range(5, -1, -1))
_LN_2 = np.float32(0.693359375), np.float32(-2.12194440e-4)


@compiled(fastmath=FAST, forceinline=True)
def exp64(x: Any) -> Any:
    """Return exp(x) to fourteen digits, for x from −700 to 0. Unlike numpy's, it is vectorised on every processor.

    It reduces x to n ln 2 + r (Cody and Waite, 1980), sums the Taylor series of exp(r), and builds 2ⁿ from its bits.
    """
    shifted = x * 1.4426950408889634 + _ROUNDER
    halvings = shifted - _ROUNDER
    rest = x - halvings * 0.6931471803691238 - halvings * 1.9082149292705877e-10  # The two constants add up to ln 2.
    square = rest * rest
    even = _TAYLOR[0][0]
    odd = _TAYLOR[0][1]
    for even_term, odd_term in _TAYLOR[1:]:  # Two short chains run side by side.
        even = even * square + even_term
        odd = odd * square + odd_term
    return (even + odd * rest) * np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)


@compiled(fastmath=FAST, forceinline=True)
def exp32(x: Any) -> Any:
    """Return exp(x) in float32. It stops falling at 1e-11, to keep products clear of the slow subnormal numbers."""
    x = max(x, np.float32(-25))
    rounder = np.float32(1.5 * 2.0**23)
    shifted = x * np.float32(1.442695) + rounder
    halvings = shifted - rounder
    rest = x - halvings * _LN_2[0] - halvings * _LN_2[1]
    total = np.float32(1 / 720)
    for term in _SHORT_TAYLOR:
        total = total * rest + term
    return total * np.int32((np.float32(shifted).view(np.int32) + 127) << 23).view(np.float32)


@compiled(fastmath=FAST)
def exp_in_place(values: Floats) -> Floats:
    flat = values.reshape(values.size)
    for i in range(len(flat)):
        flat[i] = exp64(flat[i])
    return values
