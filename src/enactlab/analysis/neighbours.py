"""Nearest neighbours and range counts in the maximum norm, for the KSG estimators.

A k-d tree with large leaves, stored one coordinate a row so that a leaf is scanned with vector instructions.
Node n has children 2n and 2n + 1, and all leaves lie at one depth.
"""

import numpy as np

from enactlab.analysis.jit import kernel

LEAF = 64


@kernel
def _select(key: np.ndarray, order: np.ndarray, left: int, right: int, middle: int) -> None:
    """Hoare's selection: reorder so that no key before `middle` exceeds any key from it on."""
    while left < right:
        pivot, i, j = key[middle], left, right
        while i <= j:
            while key[i] < pivot:
                i += 1
            while key[j] > pivot:
                j -= 1
            if i <= j:
                key[i], key[j] = key[j], key[i]
                order[i], order[j] = order[j], order[i]
                i, j = i + 1, j - 1
        if j < middle:
            left = i
        if middle < i:
            right = j


@kernel
def _build(points: np.ndarray, leaves: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    dims, n = points.shape
    order, key = np.arange(n), np.empty(n)
    span, box = np.empty((2 * leaves, 2), np.int64), np.empty((2 * leaves, 2, dims))
    span[1, 0], span[1, 1] = 0, n
    for node in range(1, 2 * leaves):
        start, stop = span[node, 0], span[node, 1]
        widest = 0
        for d in range(dims):
            low, high = np.inf, -np.inf
            for i in range(start, stop):
                low, high = min(low, points[d, order[i]]), max(high, points[d, order[i]])
            box[node, 0, d], box[node, 1, d] = low, high
            if high - low > box[node, 1, widest] - box[node, 0, widest]:
                widest = d
        if node < leaves:
            middle = (start + stop) // 2
            for i in range(start, stop):
                key[i] = points[widest, order[i]]
            _select(key, order, start, stop - 1, middle)
            span[2 * node, 0], span[2 * node, 1] = start, middle
            span[2 * node + 1, 0], span[2 * node + 1, 1] = middle, stop
    return order, span, box


@kernel
def _search(points: np.ndarray, span: np.ndarray, box: np.ndarray, k: int, radii: np.ndarray) -> np.ndarray:
    """With k > 0, each point's distance to its kth neighbour; else how many others lie within its radius."""
    dims, n = points.shape
    leaves = len(span) // 2
    result, best, distance = np.empty(n), np.empty(k + 1), np.empty(n // leaves + 1)
    stack = np.empty(128, np.int64)
    for home in range(leaves, 2 * leaves):
        for p in range(span[home, 0], span[home, 1]):
            best[:] = np.inf
            radius, count = np.inf if k else radii[p], 0
            # Start at the point's own leaf, then try the sibling of each ancestor, nearest first.
            top, node = 0, home
            while node > 1:
                top, node = top + 1, node >> 1
            for level in range(top):
                stack[top - 1 - level] = (home >> level) ^ 1
            stack[top] = home
            while top >= 0:
                node, top = stack[top], top - 1
                near = far = 0.0
                for d in range(dims):
                    below, above = box[node, 0, d] - points[d, p], points[d, p] - box[node, 1, d]
                    near, far = max(near, max(below, above)), max(far, -min(below, above))
                if near >= radius:
                    continue
                start, size = span[node, 0], span[node, 1] - span[node, 0]
                if k == 0 and far < radius:
                    count += size
                elif node < leaves:
                    stack[top + 1], stack[top + 2], top = 2 * node, 2 * node + 1, top + 2
                else:
                    for i in range(size):
                        distance[i] = 0.0
                    for d in range(dims):
                        centre, row = points[d, p], points[d, start:]
                        for i in range(size):
                            distance[i] = max(distance[i], abs(row[i] - centre))
                    inside = 0
                    for i in range(size):
                        inside += distance[i] < radius
                    count += inside
                    for i in range(size if k and inside else 0):
                        if distance[i] < radius:
                            j = k
                            while j and best[j - 1] > distance[i]:
                                best[j], j = best[j - 1], j - 1
                            best[j] = distance[i]
                            radius = best[k]
            result[p] = radius if k else max(count - 1, 0)
    return result


class Tree:
    """An index of `points`, shaped (dimension, sample). Queries are about those same points."""

    def __init__(self, points: np.ndarray) -> None:
        points = np.ascontiguousarray(points, np.float64)
        leaves = 1 << ((points.shape[1] - 1) // LEAF).bit_length()
        self.order, self.span, self.box = _build(points, leaves)
        self.points = np.ascontiguousarray(points[:, self.order])

    def _ask(self, k: int, radii: np.ndarray) -> np.ndarray:
        result = np.empty(len(self.order))
        result[self.order] = _search(self.points, self.span, self.box, k, radii)
        return result

    def kth_distance(self, k: int) -> np.ndarray:
        """Each point's distance to its kth nearest other point."""
        return self._ask(k, np.empty(0))

    def count_within(self, radii: np.ndarray) -> np.ndarray:
        """For each point, the number of others strictly nearer than its radius."""
        return self._ask(0, radii[self.order]).astype(np.int64)
