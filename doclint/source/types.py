"""Spelling C++ types so that those which a caller can't tell apart are equal."""

import re
from collections.abc import Container

_TOKEN = re.compile(r"\w+|\.\.\.|[*<>,()]")
_QUALIFIER = re.compile(r"\w+\s*::")
_EXTENT = re.compile(r"\[[^\]]*\]")
_NO_MATTER = frozenset({"const", "volatile", "struct", "class", "enum", "typename", "constexpr"})
_BUILT_IN = {
    "int": "int32_t",
    "unsigned": "uint32_t",
    "unsigned int": "uint32_t",
    "short": "int16_t",
    "short int": "int16_t",
    "unsigned short": "uint16_t",
    "unsigned short int": "uint16_t",
    "unsigned char": "uint8_t",
    "long": "int64_t",
    "long int": "int64_t",
    "long long": "int64_t",
    "long long int": "int64_t",
    "unsigned long": "uint64_t",
    "unsigned long int": "uint64_t",
    "unsigned long long": "uint64_t",
    "unsigned long long int": "uint64_t",
}
_WORDS = re.compile(r"\w+(?: \w+)*")
_SPACE = re.compile(r" (?=[^\w?])|(?<=[^\w?]) ")


def plain_type(written: str, template: Container[str] = ()) -> str:
    tokens = _TOKEN.findall(_EXTENT.sub("*", _QUALIFIER.sub("", written)))
    kept = ("?" if token in template else token for token in tokens if token not in _NO_MATTER)
    return _WORDS.sub(
        lambda words: _BUILT_IN.get(words[0], words[0]), _SPACE.sub("", " ".join(kept))
    )
