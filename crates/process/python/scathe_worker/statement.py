"""Keeps a validator's answer in the plain JSON that `scathe mutate` reads, whatever types it is made of."""

from __future__ import annotations

from typing import Any

from .tree import Tagged

KEYS = frozenset(["accepted", "code", "rule", "status", "violations"])
MOST_OUTLINED = 16
LONGEST_OUTLINED = 200


def content(tree: Any) -> Any:
    """What lies inside the tags at the top of a tree."""
    while isinstance(tree, Tagged):
        tree = tree.content
    return tree


def without_tags(tree: Any) -> Any:
    tree = content(tree)
    if isinstance(tree, dict):
        return {key: without_tags(item) for key, item in tree.items()}
    if isinstance(tree, list):
        return [without_tags(item) for item in tree]
    return tree


def statement(tree: Any) -> Any:
    """The tree without its tags if it may be an answer or a list of violations, and otherwise None."""
    top = content(tree)
    if isinstance(top, list):
        may_be = any(isinstance(item, dict) and "rule" in item for item in map(content, top))
    else:
        may_be = isinstance(top, dict) and not KEYS.isdisjoint(top)
    return without_tags(top) if may_be else None


def outline(tree: Any, depth: int = 3) -> Any:
    """The top of a tree that was not read in full: enough to show `(None, error)` or a list of errors."""
    top = content(tree)
    if isinstance(top, (list, dict)) and top and depth == 0:
        return "..."
    if isinstance(top, list):
        return [outline(item, depth - 1) for item in top[:MOST_OUTLINED]]
    if isinstance(top, dict):
        return {key: outline(item, depth - 1) for key, item in list(top.items())[:MOST_OUTLINED]}
    return top[:LONGEST_OUTLINED] if isinstance(top, (str, bytes)) else top
