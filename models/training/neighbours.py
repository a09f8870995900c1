"""Cross-validated kNN for searches over features.

Squared distances add up over features, so trying one feature more or less costs one pass over a
matrix of distances, and no fitting.
"""

from collections.abc import Iterator

import numpy as np

from dsp.jit import kernel
from models.heads import Array


class NeighbourSearch:
    """Predicts each row from the rows in other folds, by the features added so far.

    `z` is standardised and `y` holds class numbers. With `balanced`, a vote counts for more the
    rarer its class is.
    """

    def __init__(
        self, z: Array, y: np.ndarray, folds: np.ndarray, *, k: int, balanced: bool = False
    ) -> None:
        self._columns = np.array(z.T, order="C")
        self._distances = np.where(folds[:, None] == folds, np.inf, 0.0)
        self._y = y.astype(np.int64)
        counts = np.maximum(np.bincount(self._y), 1)
        self._worth = 1 / counts if balanced else np.ones(len(counts))
        self._neighbours = np.arange(len(y)).repeat(k).reshape(-1, k)  # none yet: the row itself

    def change(self, feature: int, sign: int) -> None:
        """Add a feature (`sign` 1) or take it away (-1)."""
        _add(self._distances, self._columns[feature], float(sign))

    def predict(self, feature: int = 0, sign: int = 0) -> np.ndarray:
        """The predictions as they are, or as they would be after that change."""
        rows, k = self._neighbours.shape
        column, scratch = self._columns[feature], (np.empty(rows), np.empty(k))
        _find(self._distances, column, float(sign), *scratch, self._neighbours)
        own = np.arange(rows)[:, None]
        cells = (own * len(self._worth) + self._y[self._neighbours])[self._neighbours != own]
        votes = np.bincount(cells, minlength=rows * len(self._worth)).reshape(rows, -1)
        return (votes * self._worth).argmax(axis=1)

    def growing(self, order: np.ndarray) -> Iterator[np.ndarray]:
        """The predictions after each of these features is added."""
        for feature in order:
            self.change(feature, 1)
            yield self.predict()


@kernel
def _add(distances: Array, column: Array, sign: float) -> None:
    for row in range(len(column)):
        for other in range(len(column)):
            distances[row, other] += sign * (column[row] - column[other]) ** 2


@kernel
def _find(
    distances: Array,
    column: Array,
    sign: float,
    changed: Array,
    nearest: Array,
    neighbours: np.ndarray,
) -> None:
    """Replace each row's neighbours. The new ones are no farther than the farthest of the old."""
    last = len(nearest) - 1
    for row in range(len(column)):
        own, found, value = distances[row], neighbours[row], column[row]
        for other in range(len(column)):
            changed[other] = own[other] + sign * (value - column[other]) ** 2
        limit = 0.0
        for place in range(last + 1):
            limit = max(limit, changed[found[place]] * (1 + 1e-9) + 1e-9)
        filled = 0
        for other in range(len(column)):
            distance = changed[other]
            if distance < limit:
                place = min(filled, last)
                while place > 0 and nearest[place - 1] > distance:
                    nearest[place], found[place] = nearest[place - 1], found[place - 1]
                    place -= 1
                nearest[place], found[place] = distance, other
                filled += 1
                if filled > last:
                    limit = nearest[last]
