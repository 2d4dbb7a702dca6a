"""Which rules run, and at what level on which path."""

from collections.abc import Sequence
from functools import cache

from doclint.config.schema import Config, Level
from doclint.errors import UsageError, did_you_mean
from doclint.fs.patterns import matches
from doclint.fs.tree import shown
from doclint.rules import all_rules
from doclint.rules.base import Rule

# Leaving this one out would let a page go unchecked in silence.
_ALWAYS_SELECTED = "unreadable-page"


@cache
def rules_named(selector: str) -> frozenset[str]:
    """The rules that a name, a name prefix, a clause id (or its start) or `all` stands for."""
    rules, lower = all_rules(), selector.lower()
    if lower in rules:
        return frozenset({lower})
    clause = "DOC-" + selector.upper().removeprefix("DOC-")
    by_clause = selector.isupper() or any(rule.clause == clause for rule in rules.values())
    return frozenset(
        name
        for name, rule in rules.items()
        if lower == "all"
        or name.startswith(lower)
        or (rule.alias and rule.alias.startswith(lower))
        or (by_clause and rule.clause.startswith(clause))
    )


def unknown_rule(selector: str) -> str:
    part = selector.lower().strip("*")
    holders = [name for name in all_rules() if part in name]
    hint = did_you_mean(selector, [*all_rules(), *(rule.alias for rule in all_rules().values())])
    if not hint and len(holders) == 1:
        hint = f"; did you mean '{holders[0]}'?"
    elif part and part != selector.lower() and rules_named(part):
        hint = f"; a prefix needs no star: '{part}'"
    return f"no rule or clause '{selector}'{hint or '; `doclint explain` lists them'}"


def _expand(selectors: Sequence[str], where: str) -> set[str]:
    for selector in selectors:
        if not rules_named(selector):
            raise UsageError(f"{where}: {unknown_rule(selector)}")
    return {name for selector in selectors for name in rules_named(selector)}


def _levels(table: dict[str, Level], where: str) -> dict[str, Level]:
    """Levels by rule. The narrower selector wins, whatever the order."""
    expanded = [(_expand([key], f"{where}.{key}"), level) for key, level in table.items()]
    expanded.sort(key=lambda pair: -len(pair[0]))
    return {name: level for names, level in expanded for name in names}


class Selection:
    """The configured levels, narrowed by `--select` and `--ignore`."""

    def __init__(self, config: Config, select: Sequence[str] = (), ignore: Sequence[str] = ()):
        file = shown(config.settings_file)
        strict = config.preset == "strict"
        configured = _expand(config.select, f"{file}: select")
        ignored = _expand(config.ignore, f"{file}: ignore")
        levels = _levels(config.severity, f"{file}: severity")
        self._overrides = [
            (override.paths, _levels(override.severity, f"{file}: overrides[{number}].severity"))
            for number, override in enumerate(config.overrides, 1)
        ]
        chosen = _expand(select, "--select") or configured
        self._barred = _expand(ignore, "--ignore") | (set() if select else ignored)
        if chosen:
            self._barred |= set(all_rules()) - chosen - {_ALWAYS_SELECTED}
        self.skipped = self._barred - ignored if select or ignore else set()
        """The rules that only the command line keeps from running."""
        self.left_out = {
            name
            for name in self.skipped
            if not all_rules()[name].opt_in or strict or levels.get(name, "off") != "off"
        }
        """Those of them that would have run."""
        self._levels: dict[str, Level] = {}
        for name, rule in all_rules().items():
            usual: Level = "error" if strict else rule.severity
            level = levels.get(name, usual if strict or not rule.opt_in or chosen else "off")
            self._levels[name] = (
                usual if level == "off" and {name, rule.alias} & {*select} else level
            )

    def level(self, rule: str, path: str) -> Level:
        if rule in self._barred:
            return "off"
        for patterns, levels in reversed(self._overrides):
            if rule in levels and matches(path, patterns):
                return levels[rule]
        return self._levels[rule]

    def could_tell(self, rules: frozenset[str], path: str) -> bool:
        """Whether this run would have used a suppression of these rules, had it been needed."""
        rules -= {"unused-suppression"}
        return not rules & self.skipped and any(self.level(r, path) != "off" for r in rules)

    @property
    def rules(self) -> list[Rule]:
        """Those that are on for any path."""
        tables = [self._levels, *(levels for _, levels in self._overrides)]
        return [
            rule
            for name, rule in all_rules().items()
            if name not in self._barred and any(t.get(name, "off") != "off" for t in tables)
        ]
