"""The pieces of attention, in float64. Row i is the query and column j the key."""

from collections.abc import Callable
from dataclasses import dataclass

from attnsim._workloads.spec.arrays import Array, np

#: Scores are made this many at a time, so a long sequence needs little memory.
_SCORES_AT_ONCE = 2**22


@dataclass(frozen=True)
class Mask:
    """Query i sees key j when `-left < j - i - diagonal <= right`. None is no bound."""

    left: int | None = None
    right: int | None = None
    diagonal: int = 0

    def distances(self, queries: Array, keys: int) -> Array:
        return np.asarray(np.arange(keys) - queries[:, None] - self.diagonal)

    def keeps(self, distances: Array) -> Array:
        kept = np.ones(distances.shape, bool)
        if self.left is not None:
            kept &= distances > -self.left
        if self.right is not None:
            kept &= distances <= self.right
        return kept


def alibi_slopes(heads: int) -> Array:
    """Each head's slope. Those past a power of two lie between the others'."""
    n = 1 << heads.bit_length() - 1
    exponents = [8 * (h + 1) / n for h in range(n)]
    exponents += [4 * (2 * k + 1) / n for k in range(heads - n)]
    return np.asarray(2.0 ** -np.array(exponents))


def attend(
    q: Array,
    k: Array,
    v: Array,
    *,
    scale: float,
    mask: Mask,
    kv_head: Array,
    bias: Callable[[int, Array], Array] | None = None,
) -> tuple[Array, Array]:
    """Weighted values `[..., H, S, Dv]` and log-sum-exp `[..., H, S]`.

    Query head h reads head `kv_head[h]` of k and v. A row that sees no key gives zeros.
    `bias(h, distances)` is added to its scores.
    """
    queries, keys = q.shape[-2], k.shape[-2]
    out = np.empty((*q.shape[:-1], v.shape[-1]))
    lse = np.empty(q.shape[:-1])
    rows_at_once = max(1, _SCORES_AT_ONCE // (keys * q[..., 0, 0, 0].size))
    for start in range(0, queries, rows_at_once):
        rows = slice(start, start + rows_at_once)
        distances = mask.distances(np.arange(queries)[rows], keys)
        kept = mask.keeps(distances)
        for head, source in enumerate(kv_head):
            head_q, head_k, head_v = (
                np.asarray(each, np.float64)
                for each in (q[..., head, rows, :], k[..., source, :, :], v[..., source, :, :])
            )
            scores = scale * (head_q @ head_k.swapaxes(-1, -2))
            if bias is not None:
                scores += bias(head, distances)
            scores = np.where(kept, scores, -np.inf)
            peak = scores.max(-1, keepdims=True)
            weights = np.exp(scores - np.where(np.isneginf(peak), 0, peak))
            # The peak's own weight is 1, so only an empty row's sum is below that.
            total = np.maximum(weights.sum(-1, keepdims=True), 1)
            out[..., head, rows, :] = weights @ head_v / total
            lse[..., head, rows] = (peak + np.log(total))[..., 0]
    return out, lse


def rms_norm(u: Array, gain: Array | float, eps: float) -> Array:
    """RMSNorm over the last axis."""
    return np.asarray(gain * u / np.sqrt(np.mean(u * u, -1, keepdims=True) + eps))


def rope_pairs(dim: int, pairing: str) -> tuple[slice, slice]:
    """Where the first and the second elements of the pairs are."""
    if pairing == "half":
        return slice(0, dim // 2), slice(dim // 2, dim)
    return slice(0, dim, 2), slice(1, dim, 2)


def rope_tables(positions: int, dim: int, theta: float, pairing: str) -> tuple[Array, Array]:
    """Cosines and sines `[positions, dim]`; both elements of a pair hold the pair's angle."""
    angles = np.empty((positions, dim))
    for elements in rope_pairs(dim, pairing):
        angles[:, elements] = np.outer(np.arange(positions), theta ** (-np.arange(0, dim, 2) / dim))
    return np.cos(angles), np.sin(angles)


def rotate(u: Array, cos: Array, sin: Array, pairing: str) -> Array:
    """Turn each pair of `u` by its angle, of which `cos` and `sin` hold one a pair."""
    first, second = rope_pairs(u.shape[-1], pairing)
    turned = np.empty_like(u)
    turned[..., first] = u[..., first] * cos - u[..., second] * sin
    turned[..., second] = u[..., second] * cos + u[..., first] * sin
    return turned
