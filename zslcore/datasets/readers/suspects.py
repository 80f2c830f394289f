"""Signs, in their values, of columns that are no measurements."""

import numpy as np

SURE_ROWS = 10  # fewer values could count up by chance
_FEWEST_ROWS = 5
_CHANCE = 1e-3
_MOST_SPLITS = 4
_FIRST_TIME = 1e8  # larger values may be seconds since 1970


def is_whole(values: np.ndarray) -> bool:
    """Say whether a column holds only whole numbers."""
    return values.dtype.kind != "f" or (float(values[0]).is_integer() and bool((values == values.round()).all()))


def counts_rows(values: np.ndarray) -> bool:
    """Say whether a column surely numbers the rows, as 1001, 1002, ... does."""
    return len(values) >= SURE_ROWS and is_whole(values) and bool((np.diff(values.astype(float)) == 1).all())


def may_count_rows(values: np.ndarray) -> bool:
    """Say whether a column could be the rows' numbers or times, after some were shuffled, dropped or counted afresh."""
    rows = len(values)
    if rows < _FEWEST_ROWS:
        return False
    if not (is_whole(values) or abs(float(values[0])) > _FIRST_TIME):
        return False
    values = values.astype(float)
    steps, span = np.diff(values), float(np.ptp(values)) + 1
    if min(rows, span) >= SURE_ROWS and ((steps > 0).all() or (steps < 0).all() or (steps == 1).mean() > 0.8):
        return True
    if span < rows or not (gaps := np.diff(np.sort(values))).all():
        return False
    # Measurements that lie so close together would repeat, as birthdays do.
    return bool(span <= max(rows, rows**2 / 14) or (rows >= SURE_ROWS and (gaps == 1).mean() > 0.6))


def keeps_time(values: np.ndarray) -> bool:
    """Say whether a column goes on in even steps, as 0.5, 1.0, 1.5 do."""
    return len(values) >= SURE_ROWS and _has_even_steps(values[:SURE_ROWS]) and _has_even_steps(values)


def _has_even_steps(values: np.ndarray) -> bool:
    steps = np.diff(values.astype(float))
    return bool(steps[0] != 0 and np.ptp(steps) <= 1e-3 * abs(steps[0]))


def has_few_values(values: np.ndarray) -> bool:
    """Say whether a column has as few different cells as a split has."""
    return len(set(values[:16].tolist())) <= _MOST_SPLITS and 1 < len(set(values.tolist())) <= _MOST_SPLITS


class Groups:
    """Rows in groups, such as classes, against which columns are tested. Rows of group -1 belong to none."""

    def __init__(self, groups: np.ndarray) -> None:
        self.rows = np.flatnonzero(groups >= 0)
        _, first, self.groups = np.unique(groups[self.rows], return_index=True, return_inverse=True)
        self.count = len(first)
        self.leaders = self.rows[first][self.groups]  # for each row, the first row of its group
        self.followers = np.flatnonzero(self.leaders != self.rows)

    def given_away_by(self, values: np.ndarray) -> bool:
        """Say whether a column has one value a group, or is nearly a number for each group."""
        if len(self.followers) < _FEWEST_ROWS or self.count < 2:
            return False
        start = self.followers[:64]
        if (values[self.rows[start]] == values[self.leaders[start]]).mean() < 0.5:
            return False
        distinct, codes, counts = np.unique(values[self.rows], return_inverse=True, return_counts=True)
        if len(self.rows) - counts.max() < 3:  # a rare value falls into one group by chance
            return False
        if (values[self.rows] == values[self.leaders]).all():
            return True
        if not (3 <= self.count <= len(distinct) <= self.count + 1 and len(self.rows) >= 4 * self.count):
            return False
        pairs, together = np.unique(codes * self.count + self.groups, return_counts=True)
        commonest = np.zeros(len(distinct), dtype=int)
        np.maximum.at(commonest, pairs // self.count, together)
        return bool(commonest.sum() >= 0.9 * len(self.rows))

    def counted_by(self, values: np.ndarray) -> bool:
        """Say whether a column numbers the rows afresh in each group."""
        if len(self.followers) < SURE_ROWS or self.count < 2 or not is_whole(values):
            return False
        own = values[self.rows].astype(float)
        sizes = np.bincount(self.groups)
        if own.max() - own.min() + 1 != sizes.max():
            return False
        order = np.lexsort((own, self.groups))
        return bool((np.diff(own[order])[np.diff(self.groups[order]) == 0] == 1).all())

    def split_by(self, values: np.ndarray, unseen: np.ndarray | None) -> bool:
        """Say whether a column is like a split: one value in the ``unseen`` rows, and a mixture in the other groups.

        If the unseen rows are not known, any groups that have only one value may be them.
        """
        own, sizes = values[self.rows], np.bincount(self.groups)
        for value in set(own.tolist()):
            held = np.bincount(self.groups, own == value)
            is_unseen = held == sizes if unseen is None else np.bincount(self.groups, unseen[self.rows]) > 0
            if is_unseen.all() or not is_unseen.any() or (held < sizes)[is_unseen].any():
                continue
            mixed = ((held > 0) & (held < sizes))[~is_unseen]
            share = held[~is_unseen].sum() / sizes[~is_unseen].sum()
            if mixed.mean() > 0.8 and share ** sizes[is_unseen].sum() < _CHANCE:
                return True
        return False
