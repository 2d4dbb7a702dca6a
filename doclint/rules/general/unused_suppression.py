from doclint.rules.base import Example, Rule


# What was suppressed is known only after every other rule has run, so the linter does this check.
class UnusedSuppression(Rule):
    """A doclint comment suppresses nothing, or is not understood.

    A comment is judged only when the rules that it names have run.
    """

    name = "unused-suppression"
    clause = "general"
    why = "A stale suppression hides the next real finding on its line."
    remedy = "Delete the comment, or correct the name in it."
    blind_spot = "A suppression that is used but covers more lines or rules than it needs."
    example = Example(
        "docs/notes.md",
        failing="<!-- doclint: disable-next-line broken-link -->\nSee [home](index.md).",
        passing="<!-- doclint: disable-next-line broken-link -->\nSee [the log](generated.md).",
    )
