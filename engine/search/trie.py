"""A trie over the bytes of spellings, so that any division of a word into tokens finds it."""

from typing import NamedTuple

import numpy as np

from engine.jit import kernel

ROOT, NOWHERE = 0, -1


class Trie(NamedTuple):
    """A prefix tree in arrays by node. Nodes are numbered breadth first, so children are consecutive."""

    letter: np.ndarray
    parent: np.ndarray
    first_child: np.ndarray  # One longer than the others.


def build(spellings: np.ndarray) -> tuple[Trie, np.ndarray]:
    """The trie of sorted spellings, and the node at which each ends."""
    letter, parent, ends = _grow(spellings.view(np.uint8).reshape(-1, spellings.itemsize))
    children = np.bincount(parent[1:], minlength=len(parent))
    first_child = np.concatenate([[1], 1 + np.cumsum(children)]).astype(np.int32)
    return Trie(letter, parent, first_child), ends


def spelling_of(trie: Trie, node: int) -> bytes:
    letters = []
    while node != ROOT:
        letters.append(trie.letter[node])
        node = trie.parent[node]
    return bytes(reversed(letters))


@kernel()
def _grow(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, width = rows.shape
    shared = np.zeros(count, np.uint8)
    next_at_depth = np.zeros(width + 1, np.int32)
    for row in range(count):
        depth = 0
        while row and depth < width and rows[row, depth] and rows[row, depth] == rows[row - 1, depth]:
            depth += 1
        shared[row] = depth
        while depth < width and rows[row, depth]:
            depth += 1
            next_at_depth[depth] += 1
    next_at_depth = (1 + np.cumsum(next_at_depth)).astype(np.int32)

    letter, parent = np.zeros(next_at_depth[-1], np.uint8), np.zeros(next_at_depth[-1], np.int32)
    ends, path = np.zeros(count, np.int32), np.zeros(width + 1, np.int32)
    for row in range(count):
        depth = int(shared[row])
        while depth < width and rows[row, depth]:
            node = next_at_depth[depth]
            next_at_depth[depth] += 1
            letter[node], parent[node] = rows[row, depth], path[depth]
            depth += 1
            path[depth] = node
        ends[row] = path[depth]
    return letter, parent, ends


@kernel()
def best_below(parent: np.ndarray, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each node, the highest of the values placed at or under it."""
    best = np.full(len(parent), -1e9, np.float32)
    for at in range(len(nodes)):
        best[nodes[at]] = max(best[nodes[at]], values[at])
    for node in range(len(parent) - 1, 0, -1):
        best[parent[node]] = max(best[parent[node]], best[node])
    return best


@kernel(inline="always")
def follow(letter: np.ndarray, first_child: np.ndarray, node: int, letters: np.ndarray, token: int) -> int:
    """The node reached by the letters of `token`. Each row of `letters` ends in a zero."""
    at = 0
    while letters[token, at]:
        child, last = first_child[node], first_child[node + 1]
        while child < last and letter[child] < letters[token, at]:
            child += 1
        if child == last or letter[child] != letters[token, at]:
            return NOWHERE
        node = child
        at += 1
    return node
