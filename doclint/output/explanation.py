"""A rule described in Markdown, for `doclint explain`, SARIF and the rule reference."""

from doclint.rules.base import Rule


def usual_level(rule: Rule) -> str:
    return "opt-in" if rule.opt_in else rule.severity


def _fence(language: str, title: str, text: str) -> str:
    marker = "````" if "```" in text else "```"
    options = f'{{.excerpt title="{title}"}}' if language == "cpp" else f'title="{title}"'
    return f"{marker}{language} {options}\n{text.strip()}\n{marker}"


def describe(rule: Rule) -> str:
    example = rule.example
    level = "Off unless you turn it on" if rule.opt_in else f"By default: {rule.severity}"
    parts = [
        rule.explanation,
        f"Clause: {rule.clause}. {level}." + (f" Also named `{rule.alias}`." if rule.alias else ""),
        f"**Why it matters.** {rule.why}",
        f"**What to do.** {rule.remedy}" + (f" `--fix` {rule.autofix}" if rule.autofix else ""),
        f"**What it can't see.** {rule.blind_spot}",
    ]
    if example.settings:
        parts.append(_fence("toml", "doclint.toml", example.settings))
    parts += [
        _fence("cpp" if path.endswith(".h") else "markdown", path, text)
        for path, text in example.others
    ]
    parts.append(_fence("markdown", f"{example.path} fails", example.failing))
    parts.append(_fence("markdown", f"{example.path} passes", example.passing))
    return "\n\n".join(parts)
