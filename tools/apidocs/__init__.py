"""Write the API Reference from the declarations, the docstrings and the prose in `content/`.

    python -m tools.apidocs            # everything
    python -m tools.apidocs sync/ add  # only the pages whose paths match

`content/README.md` says what to add there for a new name.
"""
