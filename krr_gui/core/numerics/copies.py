"""Which rows repeat others, exactly or but for rounding."""

import numpy as np

from krr_gui.core.types import Flags, Floats, Indices

NEIGHBOURS = 16
MOST_COPIES = 3
LARGEST_GAP = 0.06  # The cells of near-copies differ by less than this, in standard deviations.
FALSE_DISCOVERY_RATE = 0.01
MOST_DIMENSIONS = 8  # A search tree is slow in more, so wide rows are projected.


def first_copies(X: Floats, y: Floats) -> Indices:
    """Return, for each row, the index of the first row that is identical to it."""
    # Rows are compared by a 64-bit hash, which is many times faster than sorting them.
    salts = np.random.default_rng(0).integers(2**63, size=X.shape[1] + 1, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
    hashes = np.empty(len(y), np.uint64)
    height = max(1, 100_000 // len(salts))
    for start in range(0, len(y), height):
        # Adding 0.0 turns −0.0 into 0.0, and the next line gives every NaN the same bits.
        block = np.column_stack([X[start : start + height], y[start : start + height]]) + 0.0
        bits = np.where(np.isnan(block), np.nan, block).view(np.uint64)
        for _ in range(2):
            bits = (bits ^ (bits >> np.uint64(29))) * salts
        hashes[start : start + height] = (bits ^ (bits >> np.uint64(32))).sum(axis=1)
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    return first[group]


def first_near_copies(X: Floats, y: Floats, is_category: Flags) -> Indices:
    """Return, for each row, the first row that is identical to it, or far nearer than chance would allow."""
    copies = first_copies(X, y)
    distinct = np.flatnonzero(copies == np.arange(len(y)))
    if len(distinct) <= 2 * NEIGHBOURS:
        return copies
    pairs = _close_pairs(_standardised(np.column_stack([X[distinct], y[distinct]]), np.append(is_category, False)))
    if not pairs.size:
        return copies
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(distinct),) * 2)
    _, components = connected_components(links, directed=False)
    _, first, cluster = np.unique(components, return_index=True, return_inverse=True)
    return np.asarray(distinct[first[cluster]][np.searchsorted(distinct, copies)])


def _standardised(rows: Floats, is_category: Flags) -> Floats:
    """Standardise the rows in place, by the middle 90% of each column, which one wild cell cannot inflate."""
    sample = np.sort(np.nan_to_num(rows[:: 1 + len(rows) // 2000].clip(-1e100, 1e100), nan=np.inf), axis=0)
    known = np.isfinite(sample).sum(axis=0)
    columns = np.arange(rows.shape[1])
    sample[np.isinf(sample)] = 0
    least, low, high, most = (
        sample[(share * (known - 1).clip(0)).astype(int), columns] for share in (0, 0.05, 0.95, 1)
    )
    spread = np.where(high > low, high - low, most - least) / 3
    rows -= (low + high) / 2
    rows /= np.where(is_category | (spread == 0), 1, spread)
    return np.nan_to_num(rows.clip(-1e100, 1e100, out=rows), copy=False)


def _close_pairs(rows: Floats) -> Indices:
    """Return the pairs of rows that are near-copies, as 2 × pairs.

    Among rows spread at random in d dimensions, the nearest neighbour lies within r times the distance of the k-th with
    a probability of about k rᵈ. These p-values are tested by the procedure of Benjamini and Hochberg (1995).
    """
    from scipy.spatial import KDTree

    points = rows
    width = rows.shape[1]
    if width > MOST_DIMENSIONS + 1:
        projection = np.random.default_rng(0).normal(size=(width - 1, MOST_DIMENSIONS)) / np.sqrt(width - 1)
        points = np.column_stack([rows[:, :-1] @ projection, rows[:, -1]])
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    radius = LARGEST_GAP * np.sqrt(points.shape[1])

    def with_close_neighbour(among: Indices) -> Indices:
        distances, _ = tree.query(points[among], [2], distance_upper_bound=radius)  # The nearest is the row itself.
        return np.compress(np.isfinite(distances[:, 0]), among)

    sample = np.random.default_rng(0).permutation(len(rows))[:3000]
    if not len(with_close_neighbour(sample)):
        return np.empty((2, 0), int)
    halfway, farthest = tree.query(points[sample[:300]], [NEIGHBOURS // 2 + 1, NEIGHBOURS + 1])[0].T
    # In d intrinsic dimensions, twice as many neighbours lie within 2^(1/d) times the distance.
    growth = np.median(farthest / halfway.clip(1e-300)).clip(1)
    dimensions = min(points.shape[1], np.log(2) / max(np.log(growth), 0.01))

    def discovered(among: Indices) -> Indices:
        near = with_close_neighbour(among)
        distances, others = tree.query(points[near], NEIGHBOURS + 1, eps=0.5)
        ratios = distances[:, 1 : MOST_COPIES + 1] / distances[:, -1:].clip(1e-300)
        p_values = NEIGHBOURS * ratios**dimensions
        ranked = np.sort(p_values[:, 0])
        passing = ranked[ranked <= FALSE_DISCOVERY_RATE * np.arange(1, len(ranked) + 1) / len(among)]
        which, place = np.nonzero(p_values <= passing.max(initial=-1))
        pairs = np.array([near[which], others[which, place + 1]])
        gaps = np.abs(rows[pairs[0]] - rows[pairs[1]]).max(axis=1, initial=0)
        return np.asarray(pairs[:, gaps < LARGEST_GAP])

    found = discovered(sample)
    return discovered(np.arange(len(rows))) if found.size and len(sample) < len(rows) else found
