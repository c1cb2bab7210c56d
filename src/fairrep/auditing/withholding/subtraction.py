"""Which sums over a table's cells can be shown without giving away some other, secret sums.

A secret is safe while another table exists that agrees with everything shown and differs in that
secret. So we keep a list of moves: ways to shift people between cells that change no shown sum.
Showing a sum uses up one move, to cancel its effect in the others. A move vouches for a secret that
it changes to something other than 0, if it takes no cell below 0.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

Sum = np.ndarray  # the indexes of the cells that it adds up

_LARGEST_MOVE = 1e6


def safe_to_show(
    figures: Iterable[Sequence[Sum]], secrets: list[Sum], counts: np.ndarray
) -> list[bool]:
    """Take the figures in order, each with the sums that it reveals, and show all that are safe."""
    if not secrets:
        return [True for _ in figures]
    moves, known, shown = _Moves.at_first(secrets, counts), {s.tobytes() for s in secrets}, []
    for sums in figures:
        trial, safe = moves, not any(cells.tobytes() in known for cells in sums)
        for cells in sums if safe else []:
            trial = trial.keeping(cells)
        safe = safe and bool(trial.witnesses.all())
        moves = trial if safe else moves
        shown.append(safe)
    return shown


@dataclass(frozen=True)
class _Moves:
    shifts: sparse.csr_array  # [move, each cell and then each secret], in whole numbers
    room: np.ndarray  # how far each cell and each secret can fall
    witnesses: np.ndarray  # for each secret, how many moves vouch for it

    @classmethod
    def at_first(cls, secrets: list[Sum], counts: np.ndarray) -> "_Moves":
        """With nothing shown, any cell can gain a person."""
        starts = np.cumsum([0, *map(len, secrets)])
        entries = np.ones(starts[-1]), np.concatenate(secrets), starts
        members = sparse.csc_array(entries, shape=(len(counts), len(secrets)))
        shifts = sparse.hstack([sparse.eye_array(len(counts)), members], format="csr")
        return cls(shifts, np.concatenate([counts, counts @ members - 1]), np.diff(starts))

    def keeping(self, cells: Sum) -> "_Moves":
        """The moves that also leave the sum of these cells as it is."""
        indicator = np.zeros(len(self.room))
        indicator[cells] = 1
        effects = self.shifts @ indicator
        if not effects.any():
            return self
        old, effect = self.shifts[effects != 0], effects[effects != 0]
        # Cancel with the move that has most room, so that the others stay possible.
        strain = abs(old) @ (1 / (self.room + 0.5))
        pivot = np.lexsort((strain, abs(effect)))[0]
        weights = sparse.csr_array(effect[:, None] * np.sign(effect[pivot]))
        new = old * abs(effect[pivot]) - weights @ old[[pivot]]
        # The pivot itself is now empty. Dropping a move is always safe, and keeps numbers exact.
        size = abs(new).sum(axis=1)
        new = new[(size > 0) & (size < _LARGEST_MOVE)]
        divisors = np.gcd.reduceat(new.data.astype(int), new.indptr[:-1])
        new.data /= np.repeat(abs(divisors), np.diff(new.indptr))
        return _Moves(
            sparse.vstack([self.shifts[effects == 0], new], format="csr"),
            self.room,
            self.witnesses - self._vouched(old) + self._vouched(new),
        )

    def _vouched(self, shifts: sparse.csr_array) -> np.ndarray:
        """For each secret, how many of these moves change it, and are possible in one direction."""
        move = np.repeat(np.arange(shifts.shape[0]), np.diff(shifts.indptr))
        is_cell = shifts.indices < len(self.room) - len(self.witnesses)
        vouches = np.zeros(len(move), dtype=bool)
        for direction in (1, -1):
            too_far = -direction * shifts.data > self.room[shifts.indices]
            possible = np.bincount(move, too_far & is_cell, shifts.shape[0]) == 0
            vouches |= possible[move] & ~too_far
        changed = shifts.indices[vouches & (shifts.data != 0)]
        return np.bincount(changed, minlength=len(self.room))[-len(self.witnesses) :]
