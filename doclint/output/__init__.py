"""The forms of a report. Each format's module has a `render(report)` that returns its text."""
