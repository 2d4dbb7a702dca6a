"""The rules, one to a file. A file in a folder here is found without being listed anywhere."""

import importlib
import pkgutil
from functools import cache

from doclint.rules.base import REGISTERED, Rule


@cache
def all_rules() -> dict[str, Rule]:
    """Every rule by name, in the order of the clauses."""
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    dimensions = {"DISC": 0, "READ": 1, "COMP": 2}

    def order(rule: Rule) -> tuple[int, str, str]:
        return dimensions.get(rule.clause[4:8], 3), rule.clause, rule.name

    return {rule.name: rule for rule in sorted(REGISTERED.values(), key=order)}
