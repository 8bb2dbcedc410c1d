"""Keeps a validator's answer in the plain JSON that `scathe mutate` reads, whatever types it is made of."""

from __future__ import annotations

from typing import Any

from .tree import Tagged

KEYS = frozenset(["accepted", "code", "rule", "status", "violations"])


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


def verdict(tree: Any) -> Any:
    """The tree without its tags if it may be a verdict, such as `(False, error)`, and otherwise None."""
    top = content(tree)
    members = top.values() if isinstance(top, dict) else top if isinstance(top, list) else []
    return without_tags(top) if any(isinstance(member, bool) for member in members) else None
