"""What a unit does: choose a parent, follow it, and keep the new node until it is judged."""

import numpy as np

from enactlab.brains.asm import index
from enactlab.brains.asm.index import KEY, LEAF, NO_RANK, NO_SCORE, NUMBER
from enactlab.brains.asm.memory import CLASS, EXIT, REINFORCED
from enactlab.engine import View, normal


def _alternative(s: View, unit: int, avoided: int) -> int:
    """Steps 3 to 6: of each class's best node, the best that is reinforced and left another way."""
    labels, leaders, seen, count = s.labels[unit], s._leaders, s._seen, 0
    for leaf in s._queue[: index.shortlist(s, unit, NO_SCORE - 1, s._queue)]:
        if index.least(s, unit, leaf) < NO_SCORE:
            index.measure(s, unit, leaf)
            for j in range(s._numbers.shape[2]):
                rank = index.rank(s, unit, leaf, j)
                if rank != NO_RANK:
                    family = labels[np.uint32(rank & NUMBER) % np.uint32(len(labels)), CLASS]
                    if leaders[family] == NO_RANK:
                        seen[count] = family
                        count += 1
                    leaders[family] = min(leaders[family], rank)
    best = NO_RANK
    for family in seen[:count]:
        row = (leaders[family] & NUMBER) % len(labels)
        if labels[row, REINFORCED] and labels[row, EXIT] != avoided:
            best = min(best, leaders[family])
        leaders[family] = NO_RANK
    return best


def _parent(s: View, unit: int) -> int:
    """The number of the node to follow from the present key, or -1."""
    rows, successor = s.slots.shape[1], int(s._match) + 1
    # A robot mostly goes on along the trajectory that it matched last.
    guess = s.slots[unit, successor % rows] // LEAF if 0 < successor < s.born[unit] else 0
    best = index.nearest(s, unit, guess)
    s._match = -1 if best == NO_RANK else best & NUMBER
    row = (best & NUMBER) % rows
    if best != NO_RANK and not s.labels[unit, row, REINFORCED]:
        best = _alternative(s, unit, s.labels[unit, row, EXIT])
    return -1 if best == NO_RANK else best & NUMBER


def _hold(s: View, unit: int, family: int) -> None:
    """Keep the new node aside. With a `family` of -1 it founds a class, under a label that no node has."""
    members, at, width = s._members[unit], int(s._held), len(s._work) - KEY
    if family < 0:
        family = int(s._new_class)
        while members[family]:
            family = (family + 1) % len(members)
        s._new_class = family
    members[family] += 1
    for k in range(width):
        s._waiting[at, k] = s._work[KEY + k]
    for k in range(len(s.change)):
        s._waiting[at, width + k] = s.change[k]
    s._waiting_class[at], s._held = family, at + 1


def choose(s: View) -> None:
    """Set Δm for the next interval."""
    unit, axes, family = int(s.unit), len(s.point), -1
    for k in range(axes):
        s._work[KEY + k], s._work[KEY + axes + k] = s.point[k], s.point[k] - s.last_point[k]
        s.last_point[k] = s.point[k]
    s.parent = _parent(s, unit) if unit >= 0 else -1
    if s.parent < 0:
        for k in range(len(s.change)):
            s.change[k] = s.sigma * normal(s.stream)
    else:
        row = int(s.parent) % s.slots.shape[1]
        slot, family = s.slots[unit, row], s.labels[unit, row, CLASS]
        for k in range(len(s.change)):
            gap = np.float64(s.keys[unit, slot // LEAF, k * LEAF + slot % LEAF]) - s.motor[k]
            s.change[k] = s.changes[unit, row, k] + (-0.5 if s.printed_sign else 0.5) * gap  # eq. 6
    if s.learning and unit >= 0 and s._held < len(s._waiting):
        _hold(s, unit, family)


def judge(s: View, unit: int, count: int, label: int, reinforced: bool) -> None:
    """Give the first `count` waiting nodes their Z and A, which makes them candidates."""
    waiting, families, rows = s._waiting, s._waiting_class, s.slots.shape[1]
    width = len(s._work) - KEY
    for at in range(count):
        row = s.born[unit] % rows
        labels = s.labels[unit, row]
        if s.born[unit] >= rows:
            s._members[unit, labels[CLASS]] -= 1
        labels[CLASS], labels[EXIT], labels[REINFORCED] = families[at], label, reinforced or not s.inhibition
        for k in range(len(s.change)):
            s.changes[unit, row, k] = waiting[at, width + k]
        for k in range(width):
            s._work[KEY + k] = waiting[at, k]
        index.add(s, unit)
    s._held -= count
    for at in range(int(s._held)):
        families[at] = families[count + at]
        for k in range(waiting.shape[1]):
            waiting[at, k] = waiting[count + at, k]
