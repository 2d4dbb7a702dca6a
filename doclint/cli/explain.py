"""`doclint explain`."""

from argparse import Namespace

from doclint.errors import UsageError
from doclint.output.explanation import describe, usual_level
from doclint.rules import all_rules
from doclint.rules.selection import rules_named, unknown_rule


def execute(options: Namespace) -> int:
    rules = [rule for name, rule in all_rules().items() if name in rules_named(options.rule)]
    if not rules:
        raise UsageError(unknown_rule(options.rule))
    if len(rules) == 1:
        print(f"# {rules[0].name}\n\n{describe(rules[0])}")
        return 0
    for rule in rules:
        print(f"{rule.clause:<12} {rule.name:<22} {usual_level(rule):<8} {rule.summary}")
    return 0
