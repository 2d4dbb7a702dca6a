"""What a worker process finds for `import asc`, through the import path that it inherits."""

from ascendkit.asc.aliasing import alias_language

alias_language()
