"""An exact index for the most similar node.

A node's key is (P, V). Each unit keeps its keys in leaves of `LEAF` slots, axis by axis, so that a leaf is
scored with a few vector instructions. A leaf's bounding box gives a lower bound on its scores, and a leaf
that can't hold the best node is skipped. Rounding is monotonic, so the bound holds in float32 too, and where
a node is placed changes only the speed.

Nodes are numbered in order of birth. A rank is a score's bits followed by that number: the lowest rank is the
most similar node, and the oldest of equals.

The hot loops only reduce, and store nothing. A store might overlap what they read, and the tests that LLVM
adds for that take three times as long as the arithmetic.
"""

from typing import Any

import numpy as np

from enactlab.engine import View

LEAF = 64
SHELF = 32  # boxes, laid out as the keys of a leaf are
NOWHERE = 1e9  # the key of an empty slot
NO_SCORE = 0x7F800000  # the bits of a float32 infinity
NO_RANK = NO_SCORE << 32
NUMBER = 0xFFFFFFFF  # the part of a rank that is the node's number
# `_work` holds `LEAF` distances in P, as many in V, and then the key that is sought.
KEY = 2 * LEAF
_NOBODY = 2**31 - 1
_SPARE = 2.5  # slots for each node
_V_WEIGHT = 4.0  # steps are smaller than positions, and count as much in the product
_SIZE_COST = 0.05
_REFIT = 16  # removals after which a box is tightened


def _distances(s: View, keys: np.ndarray, work: np.ndarray, j: int) -> tuple[np.float32, np.float32]:
    """The L1 distances in P and in V from the key to node j of a leaf."""
    axes, p, v = len(s.point), np.float32(0.0), np.float32(0.0)
    for k in range(axes):  # an unsigned index needs no check for wrapping, which would force a gather
        p += abs(keys[np.uint64(k * LEAF + j)] - work[KEY + k])
        v += abs(keys[np.uint64((axes + k) * LEAF + j)] - work[KEY + axes + k])
    return p, v


def _gap(boxes: np.ndarray, k: int, j: int, value: np.float32) -> np.float32:
    below, above = (boxes[np.uint64(2 * k * SHELF + j)] - value, value - boxes[np.uint64((2 * k + 1) * SHELF + j)])
    gap = below if below > above else above
    return gap if gap > 0 else np.float32(0.0)


def _gaps(s: View, boxes: np.ndarray, j: int) -> tuple[np.float32, np.float32]:
    """The same, to box j of a shelf."""
    axes, work, p, v = len(s.point), s._work, np.float32(0.0), np.float32(0.0)
    for k in range(axes):
        p += _gap(boxes, k, j, work[KEY + k])
        v += _gap(boxes, axes + k, j, work[KEY + axes + k])
    return p, v


def _bits(s: View, p: np.float32, power: np.float32) -> np.int32:
    """Eq. 5 without its sign, as bits, which sort as the floats do."""
    product = np.float32(p * power).view(np.int32)
    return product if p <= np.float32(s.radius) else np.int32(NO_SCORE)


def _floor(s: View, p: np.float32, v: np.float32) -> np.int32:
    """The score if ω is 1, and else a lower bound on it that needs no power."""
    small = v if v < 1 else np.float32(1.0)
    below = np.float32(0.999) * small * (small if s.omega > 1.0 else np.float32(1.0))
    return _bits(s, p, v if s.omega == 1.0 else below)


def least(s: View, unit: int, leaf: int) -> np.int32:
    """The least `_floor` in a leaf."""
    keys, found = s.keys[unit, leaf], np.int32(NO_SCORE)
    for j in range(LEAF):
        p, v = _distances(s, keys, s._work, j)
        found = min(found, _floor(s, p, v))
    return found


def _oldest_with(s: View, unit: int, leaf: int, bits: np.int32) -> np.int32:
    keys, numbers, found = s.keys[unit, leaf], s._numbers[unit, leaf], np.int32(_NOBODY)
    for j in range(LEAF):
        (p, v), number = _distances(s, keys, s._work, j), numbers[j]
        worse = np.int32((bits - _bits(s, p, v)) >> 31)  # all ones or 0: a condition would not be vectorised
        found = min(found, np.int32(number | worse & _NOBODY))
    return found


def measure(s: View, unit: int, leaf: int) -> None:
    """Make a leaf ready for `rank`."""
    keys, work = s.keys[unit, leaf], s._work
    for j in range(LEAF):
        work[j], work[np.uint64(LEAF + j)] = _distances(s, keys, work, j)


def rank(s: View, unit: int, leaf: int, j: int) -> int:
    p, v = s._work[j], s._work[LEAF + j]
    if p > np.float32(s.radius):
        return NO_RANK
    power = v if s.omega == 1.0 else v ** np.float32(s.omega)
    return np.int64(_bits(s, p, power)) << 32 | s._numbers[unit, leaf, j]


def _shelves(s: View, unit: int) -> int:
    return (s._leaves[unit] + SHELF - 1) // SHELF


def shortlist(s: View, unit: int, limit: int, queue: np.ndarray) -> int:
    """Put in `queue` the leaves that may hold a score within `limit`, and return how many."""
    count, bits = 0, np.int32(limit)
    for shelf in range(_shelves(s, unit)):
        boxes, found = s._boxes[unit, shelf], np.uint32(0)
        if s.index:
            for j in range(SHELF):
                p, v = _gaps(s, boxes, j)
                found = np.uint32(found | (np.uint32(1 << j) if _floor(s, p, v) <= bits else np.uint32(0)))
        mask = np.int64(found) if s.index else (1 << min(SHELF, s._leaves[unit] - shelf * SHELF)) - 1
        while mask:
            lowest = np.float64(mask & -mask).view(np.int64)  # its exponent is the bit's position
            queue[count], count, mask = shelf * SHELF + (lowest >> 52) - 1023, count + 1, mask & (mask - 1)
    return count


def nearest(s: View, unit: int, guess: int) -> int:
    """The rank of the node most like the key, or NO_RANK. Leaf `guess` is tried first."""
    best: Any = NO_RANK
    oldest, queue = s._oldest[unit], s._queue
    queue[0], count, at = guess, 1, 0
    while at < count:
        leaf = queue[at]
        if oldest[leaf] < best and (at == 0 or leaf != guess):  # only an older node can beat a score of 0
            bits = least(s, unit, leaf)
            if bits < NO_SCORE and (np.int64(bits) << 32 | oldest[leaf]) < best:
                if s.omega == 1.0:
                    best = min(best, np.int64(bits) << 32 | _oldest_with(s, unit, leaf, bits))
                else:
                    measure(s, unit, leaf)
                    for j in range(s._numbers.shape[2]):
                        best = min(best, rank(s, unit, leaf, j))
        if at == 0:
            count += shortlist(s, unit, min(best >> 32, NO_SCORE - 1), queue[1:])
        at += 1
    return best


def _empty_box(s: View, unit: int, leaf: int) -> None:
    box = s._boxes[unit, leaf // SHELF]
    for k in range(len(s._work) - KEY):
        box[2 * k * SHELF + leaf % SHELF], box[(2 * k + 1) * SHELF + leaf % SHELF] = NOWHERE, -NOWHERE
    s._oldest[unit, leaf], s._removed[unit, leaf] = _NOBODY, 0


def _stretch(s: View, unit: int, leaf: int, first: int, last: int) -> None:
    """Make the leaf's box hold its slots from `first` up to `last`."""
    keys, box, size = s.keys[unit, leaf], s._boxes[unit, leaf // SHELF][leaf % SHELF :], 0.0
    for k in range(len(s._work) - KEY):
        low, high = box[2 * k * SHELF], box[(2 * k + 1) * SHELF]
        for value in keys[k * LEAF + first : k * LEAF + last]:
            low, high = value if value < low else low, value if value > high else high
        box[2 * k * SHELF], box[(2 * k + 1) * SHELF] = low, high
        size += (high - low) * (1.0 if k < len(s.point) else _V_WEIGHT)
    s._costs[unit, leaf] = np.inf if last == LEAF else _SIZE_COST * size if last else 0.0
    for number in s._numbers[unit, leaf, first:last]:
        s._oldest[unit, leaf] = min(number, s._oldest[unit, leaf])


def _refit(s: View, unit: int, leaf: int) -> None:
    _empty_box(s, unit, leaf)
    _stretch(s, unit, leaf, 0, s._fill[unit, leaf])


def _move(s: View, unit: int, leaf: int, j: int, to_leaf: int, to_j: int) -> None:
    source, target, number = s.keys[unit, leaf], s.keys[unit, to_leaf], s._numbers[unit, leaf, j]
    for k in range(len(s._work) - KEY):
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
    for k in range(len(s._work) - KEY):
        total = squares = 0.0
        for value in keys[k * LEAF : k * LEAF + fill[leaf]]:
            total, squares = total + value, squares + np.float64(value) ** 2
        spread = (squares - total * total / LEAF) * (1.0 if k < len(s.point) else _V_WEIGHT**2)
        if spread > widest:
            widest, axis, cut = spread, k, total / LEAF
    for j in range(fill[leaf] - 1, -1, -1):
        if keys[axis * LEAF + j] > cut if widest > 1e-9 else j >= LEAF // 2:
            _move(s, unit, leaf, j, other, fill[other])
            fill[other] += 1
            _close_gap(s, unit, leaf, j)
    for side in range(1 + (fill[other] > 0)):
        _refit(s, unit, other if side else leaf)


def _home(s: View, unit: int) -> int:
    """The leaf with room whose box is near the key, and small."""
    best: Any = NO_RANK
    for shelf in range(_shelves(s, unit)):
        boxes, costs, found = s._boxes[unit, shelf], s._costs[unit, shelf * SHELF :], np.int32(_NOBODY)
        for j in range(SHELF):
            p, v = _gaps(s, boxes, j)
            cost = np.float32(p + np.float32(_V_WEIGHT) * v + costs[j]).view(np.int32)
            found = min(found, np.int32(cost & -SHELF | j))  # the lowest bits make way for the box's place
        best = min(best, np.int64(found) << 32 | shelf)
    return (best & NUMBER) * SHELF + (best >> 32) % SHELF


def add(s: View, unit: int) -> None:
    """Store the key as the unit's next node, in place of the oldest if the unit is full."""
    number, rows = s.born[unit], s.slots.shape[1]
    if s.index:
        if number >= rows:
            leaf, j = divmod(s.slots[unit, number % rows], LEAF)
            _close_gap(s, unit, leaf, j)
            s._removed[unit, leaf] += 1
            if s._removed[unit, leaf] >= min(_REFIT, s._fill[unit, leaf]) or s._fill[unit, leaf] == LEAF - 1:
                _refit(s, unit, leaf)
        leaf = _home(s, unit)
        j = s._fill[unit, leaf]
        s._fill[unit, leaf] += 1
    else:
        leaf, j = divmod(number % rows, LEAF)
    for k in range(len(s._work) - KEY):
        s.keys[unit, leaf, k * LEAF + j] = s._work[KEY + k]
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
    shelves = int(slots // (LEAF * SHELF)) + 1
    leaves = shelves * SHELF if growing and indexed else -(-rows // LEAF)
    stored = np.zeros((units, leaves, width, LEAF), np.float32)
    stored[:, :, 0] = NOWHERE
    boxes = np.empty((units, shelves, width, 2, SHELF), np.float32)
    boxes[:, :, :, 0], boxes[:, :, :, 1] = NOWHERE, -NOWHERE
    numbers, where = np.zeros((units, leaves, LEAF), np.int32), np.zeros((units, rows), np.int32)
    fill, oldest = np.zeros((2, units, shelves * SHELF), np.int32)
    oldest[:] = _NOBODY if indexed else 0
    costs = np.zeros(fill.shape, np.float32)
    for unit, own in enumerate(keys):
        everyone = np.arange(len(own))
        in_order = (everyone[first : first + LEAF] for first in range(0, len(own), LEAF))
        for leaf, members in enumerate(_groups(own, everyone, size) if indexed else in_order):
            count, low, high = len(members), own[members].min(axis=0), own[members].max(axis=0)
            stored[unit, leaf, :, :count], numbers[unit, leaf, :count] = own[members].T, members
            where[unit, members] = leaf * LEAF + np.arange(count)
            boxes[unit, leaf // SHELF, :, :, leaf % SHELF] = np.column_stack([low, high])
            fill[unit, leaf], oldest[unit, leaf] = count, members.min()
            costs[unit, leaf] = _SIZE_COST * (high - low) @ _weights(width)
    return {
        "keys": stored.reshape(units, leaves, -1),
        "slots": where,
        "born": np.array([len(own) for own in keys], np.int64),
        "_numbers": numbers,
        "_boxes": boxes.reshape(units, shelves, -1),
        "_fill": fill,
        "_oldest": oldest,
        "_costs": costs,
        "_removed": np.zeros_like(fill),
        "_leaves": np.maximum(np.count_nonzero(fill, axis=1), 1),
    }


def scratch(rows: int, axes: int) -> dict[str, np.ndarray]:
    """What a search writes to."""
    return {
        "_work": np.zeros(KEY + 2 * axes, np.float32),
        "_queue": np.zeros(int(_SPARE * rows) // LEAF + 2 * SHELF, np.int32),
    }


def keys_at(keys: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """One row for each of `slots`, from one unit's leaves."""
    return keys.reshape(len(keys), -1, LEAF)[slots // LEAF, :, slots % LEAF]
