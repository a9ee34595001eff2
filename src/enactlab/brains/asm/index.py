"""An exact index for the most similar node.

A node's key is (P, V). Each unit keeps its keys in leaves of `LEAF` slots, axis by axis, so that a leaf is
scored with a few vector instructions. A leaf's bounding box gives a lower bound on its scores, and a leaf that
can't hold the best node is skipped. Rounding is monotonic, so the bound holds in float32 too, and where a node
is placed changes only the speed.

Nodes are numbered in order of birth. A rank is a score's bits followed by that number: the lowest rank is the
most similar node, and the oldest of equals.
"""

import numpy as np

from enactlab.engine import View

LEAF = 64
NOWHERE = 1e9  # the key of an empty slot
NO_SCORE = 0x7F800000  # the bits of a float32 infinity
NO_RANK = NO_SCORE << 32
NUMBER = 0xFFFFFFFF  # the part of a rank that is the node's number
_SPARE = 2.5  # slots for each node
_V_WEIGHT = 4.0  # steps are smaller than positions, and count as much in the product
_SIZE_COST = 0.05
_REFIT = 16  # removals after which a box is tightened


def _bits(p: np.float32, v: np.float32, radius: np.float32, omega: np.float32) -> np.int32:
    """Eq. 5 without its sign. The bits of floats that aren't negative sort as the floats do."""
    return np.float32(p * v**omega if p <= radius else np.float32(np.inf)).view(np.int32)


def _node_bits(s: View, keys: np.ndarray, key: np.ndarray, j: int, omega: np.float32) -> np.int32:
    axes, p, v = len(s.point), np.float32(0.0), np.float32(0.0)
    for k in range(axes):
        p += abs(keys[k * LEAF + j] - key[k])
        v += abs(keys[(axes + k) * LEAF + j] - key[axes + k])
    return _bits(p, v, np.float32(s.radius), omega)


def _gaps(s: View, box: np.ndarray, key: np.ndarray, j: int) -> tuple[np.float32, np.float32]:
    """The L1 distances in P and in V from `key` to box j of a shelf."""
    axes, p, v, zero = len(s.point), np.float32(0.0), np.float32(0.0), np.float32(0.0)
    for k in range(2 * axes):
        below, above = box[2 * k * LEAF + j] - key[k], key[k] - box[(2 * k + 1) * LEAF + j]
        gap = below if below > above else above
        gap = gap if gap > zero else zero
        if k < axes:
            p += gap
        else:
            v += gap
    return p, v


def _shelves(s: View, unit: int) -> int:
    """Boxes are stored `LEAF` to a shelf, laid out as the keys of a leaf are."""
    return (s._leaves[unit] + LEAF - 1) // LEAF


def _bound(s: View, unit: int, omega: np.float32) -> None:
    key, radius = s._key, np.float32(s.radius)
    for shelf in range(_shelves(s, unit)):
        box, bounds = s._boxes[unit, shelf], s._bounds[shelf * LEAF :]
        for j in range(LEAF):
            p, v = _gaps(s, box, key, j)
            bounds[j] = _bits(p, v, radius, omega)


def _score(s: View, unit: int, leaf: int, omega: np.float32) -> np.int32:
    """Fill `_scores` for a leaf, and return the least."""
    keys, key, scores, least = s.keys[unit, leaf], s._key, s._scores, np.int32(NO_SCORE)
    for j in range(LEAF):
        bits = _node_bits(s, keys, key, j, omega)
        scores[j] = bits
        least = bits if bits < least else least
    return least


def score(s: View, unit: int, leaf: int) -> np.int32:
    # With a constant exponent the power disappears, and the loop is vectorised.
    if s.omega == 1.0:
        return _score(s, unit, leaf, np.float32(1.0))
    return _score(s, unit, leaf, np.float32(s.omega))


def _improve(s: View, unit: int, leaf: int, best: int) -> int:
    if score(s, unit, leaf) <= best >> 32:
        scores, numbers = s._scores, s._numbers[unit, leaf]
        for j in range(LEAF):
            rank = np.int64(scores[j]) << 32 | numbers[j]
            best = rank if rank < best else best
    return best


def nearest(s: View, unit: int, guess: int) -> int:
    """The rank of the node most like `_key`, or NO_RANK. `guess` is a leaf that may hold a good one, or -1.

    Leaves in `_bounds` a lower bound on each leaf's scores.
    """
    best, bounds, oldest, queue = NO_RANK, s._bounds, s._oldest[unit], s._queue
    if not s.index:
        bounds[: s._leaves[unit]] = 0
    elif s.omega == 1.0:
        _bound(s, unit, np.float32(1.0))
    else:
        _bound(s, unit, np.float32(s.omega))
    if guess >= 0:
        best = _improve(s, unit, guess, best)
    count = 0
    for leaf in range(s._leaves[unit]):  # no branch here: it would be mispredicted
        queue[count] = leaf
        count += bounds[leaf] <= best >> 32
    for leaf in queue[:count]:
        if (np.int64(bounds[leaf]) << 32 | oldest[leaf]) < best and leaf != guess:
            best = _improve(s, unit, leaf, best)
    return best


def _empty_box(s: View, unit: int, leaf: int) -> None:
    box = s._boxes[unit, leaf // LEAF]
    for k in range(2 * len(s.point)):
        box[2 * k * LEAF + leaf % LEAF], box[(2 * k + 1) * LEAF + leaf % LEAF] = NOWHERE, -NOWHERE
    s._oldest[unit, leaf], s._removed[unit, leaf] = 2**31 - 1, 0


def _stretch(s: View, unit: int, leaf: int, first: int, last: int) -> None:
    """Make the leaf's box hold its slots from `first` up to `last`."""
    keys, box, size = s.keys[unit, leaf], s._boxes[unit, leaf // LEAF][leaf % LEAF :], 0.0
    for k in range(2 * len(s.point)):
        low, high = box[2 * k * LEAF], box[(2 * k + 1) * LEAF]
        for value in keys[k * LEAF + first : k * LEAF + last]:
            low, high = value if value < low else low, value if value > high else high
        box[2 * k * LEAF], box[(2 * k + 1) * LEAF] = low, high
        size += (high - low) * (1.0 if k < len(s.point) else _V_WEIGHT)
    s._sizes[unit, leaf] = _SIZE_COST * size if last else 0.0
    for number in s._numbers[unit, leaf, first:last]:
        s._oldest[unit, leaf] = min(number, s._oldest[unit, leaf])


def _refit(s: View, unit: int, leaf: int) -> None:
    _empty_box(s, unit, leaf)
    _stretch(s, unit, leaf, 0, s._fill[unit, leaf])


def _move(s: View, unit: int, leaf: int, j: int, to_leaf: int, to_j: int) -> None:
    source, target, number = s.keys[unit, leaf], s.keys[unit, to_leaf], s._numbers[unit, leaf, j]
    for k in range(2 * len(s.point)):
        target[k * LEAF + to_j] = source[k * LEAF + j]
    s._numbers[unit, to_leaf, to_j] = number
    s.slots[unit, number % s.slots.shape[1]] = to_leaf * LEAF + to_j


def _close_gap(s: View, unit: int, leaf: int, j: int) -> None:
    """Drop what is in slot j, keeping the leaf's nodes together."""
    last = s._fill[unit, leaf] - 1
    if j != last:
        _move(s, unit, leaf, last, leaf, j)
    s.keys[unit, leaf, last], s._fill[unit, leaf] = NOWHERE, last


def _split(s: View, unit: int, leaf: int) -> None:
    """Move part of a full leaf into an empty one, if there is one, cutting the axis of most variance."""
    fill, keys = s._fill[unit], s.keys[unit, leaf]
    other = 0
    while other < len(fill) and fill[other]:
        other += 1
    if other == len(fill):
        return
    s._leaves[unit] = max(s._leaves[unit], other + 1)
    widest, axis, cut = 0.0, 0, 0.0
    for k in range(2 * len(s.point)):
        total = squares = 0.0
        for value in keys[k * LEAF : (k + 1) * LEAF]:
            total, squares = total + value, squares + np.float64(value) ** 2
        spread = (squares - total * total / LEAF) * (1.0 if k < len(s.point) else _V_WEIGHT**2)
        if spread > widest:
            widest, axis, cut = spread, k, total / LEAF
    for j in range(LEAF - 1, -1, -1):
        if keys[axis * LEAF + j] > cut if widest > 1e-9 else j >= LEAF // 2:
            _move(s, unit, leaf, j, other, fill[other])
            fill[other] += 1
            _close_gap(s, unit, leaf, j)
    for each in (leaf, other):
        _refit(s, unit, each)


def _home(s: View, unit: int, key: np.ndarray) -> int:
    """The leaf with room whose box is near `key`, and small."""
    best = 2**63 - 1
    for shelf in range(_shelves(s, unit)):
        box, fill, sizes = s._boxes[unit, shelf], s._fill[unit, shelf * LEAF :], s._sizes[unit, shelf * LEAF :]
        costs = s._scores
        for j in range(LEAF):
            p, v = _gaps(s, box, key, j)
            cost = np.float32(p + np.float32(_V_WEIGHT) * v + sizes[j]).view(np.int32)
            costs[j] = cost if fill[j] < LEAF else np.int32(NO_SCORE)
        for j in range(LEAF):
            rank = np.int64(costs[j]) << 32 | shelf * LEAF + j
            best = rank if rank < best else best
    return best & NUMBER


def add(s: View, unit: int, key: np.ndarray) -> None:
    """Store `key` as the unit's next node, in place of the oldest if the unit is full."""
    number, rows = s.born[unit], s.slots.shape[1]
    if s.index:
        if number >= rows:
            leaf, j = divmod(s.slots[unit, number % rows], LEAF)
            _close_gap(s, unit, leaf, j)
            s._removed[unit, leaf] += 1
            if s._removed[unit, leaf] >= min(_REFIT, s._fill[unit, leaf]):
                _refit(s, unit, leaf)
        leaf = _home(s, unit, key)
        j = s._fill[unit, leaf]
        s._fill[unit, leaf] += 1
    else:
        leaf, j = divmod(number % rows, LEAF)
    for k in range(2 * len(s.point)):
        s.keys[unit, leaf, k * LEAF + j] = key[k]
    s._numbers[unit, leaf, j], s.slots[unit, number % rows] = number, leaf * LEAF + j
    s.born[unit], s._leaves[unit] = number + 1, max(s._leaves[unit], leaf + 1)
    if s.index:
        _stretch(s, unit, leaf, j, j + 1)
        if j + 1 == LEAF:
            _split(s, unit, leaf)


def _weights(width: int) -> np.ndarray:
    return np.repeat(np.array([1.0, _V_WEIGHT], np.float32), width // 2)


def _groups(keys: np.ndarray, members: np.ndarray, size: int) -> list[np.ndarray]:
    """`members` in as few groups of `size` as will hold them, cut as a k-d tree is."""
    if len(members) <= size:
        return [members] if len(members) else []
    own = keys[members]
    half = size * (-(-len(members) // size) // 2)
    members = members[np.argpartition(own[:, np.argmax(own.std(axis=0) * _weights(keys.shape[1]))], half)]
    return _groups(keys, members[:half], size) + _groups(keys, members[half:], size)


def build(keys: list[np.ndarray], rows: int, *, growing: bool, indexed: bool) -> dict[str, np.ndarray]:
    """The arrays of an index that holds each unit's `keys`, oldest first, and has `rows` for each."""
    units, width = len(keys), keys[0].shape[1]
    size, slots = (3 * LEAF // 4, _SPARE * rows) if growing and indexed else (LEAF, rows)
    shelves = int(slots // LEAF**2) + 1
    leaves = shelves * LEAF if growing and indexed else -(-rows // LEAF)
    stored = np.zeros((units, leaves, width, LEAF), np.float32)
    stored[:, :, 0] = NOWHERE
    boxes = np.empty((units, shelves, width, 2, LEAF), np.float32)
    boxes[:, :, :, 0], boxes[:, :, :, 1] = NOWHERE, -NOWHERE
    numbers, where = np.zeros((units, leaves, LEAF), np.int32), np.zeros((units, rows), np.int32)
    fill, oldest = np.zeros((2, units, shelves * LEAF), np.int32)
    oldest[:] = 2**31 - 1 if indexed else 0
    sizes = np.zeros(fill.shape, np.float32)
    for unit, own in enumerate(keys):
        everyone = np.arange(len(own))
        in_order = (everyone[first : first + LEAF] for first in range(0, len(own), LEAF))
        for leaf, members in enumerate(_groups(own, everyone, size) if indexed else in_order):
            count, low, high = len(members), own[members].min(axis=0), own[members].max(axis=0)
            stored[unit, leaf, :, :count], numbers[unit, leaf, :count] = own[members].T, members
            where[unit, members] = leaf * LEAF + np.arange(count)
            boxes[unit, leaf // LEAF, :, :, leaf % LEAF] = np.column_stack([low, high])
            fill[unit, leaf], oldest[unit, leaf] = count, members.min()
            sizes[unit, leaf] = _SIZE_COST * (high - low) @ _weights(width)
    return {
        "keys": stored.reshape(units, leaves, -1),
        "slots": where,
        "born": np.array([len(own) for own in keys], np.int64),
        "_numbers": numbers,
        "_boxes": boxes.reshape(units, shelves, -1),
        "_fill": fill,
        "_oldest": oldest,
        "_sizes": sizes,
        "_removed": np.zeros_like(fill),
        "_leaves": np.maximum(np.count_nonzero(fill, axis=1), 1),
    }


def scratch(rows: int, axes: int) -> dict[str, np.ndarray]:
    """What a search writes to."""
    bounds = np.zeros(int(_SPARE * rows) // LEAF + 2 * LEAF, np.int32)
    return {
        "_key": np.zeros(2 * axes, np.float32),
        "_scores": np.zeros(LEAF, np.int32),
        "_bounds": bounds,
        "_queue": bounds,
    }


def keys_at(keys: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """One row for each of `slots`, from one unit's leaves."""
    return keys.reshape(len(keys), -1, LEAF)[slots // LEAF, :, slots % LEAF]
