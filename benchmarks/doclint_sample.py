"""Draw the findings to read when measuring doclint's precision, each with its text.

python benchmarks/doclint_sample.py CHECKOUT [--seed N] [--size N] [--held-out]
"""

import argparse
import json
import random
import subprocess
import sys
import zlib
from collections import defaultdict
from pathlib import Path

CONTEXT = 60


def main() -> None:
    parser = argparse.ArgumentParser(description="Print a random sample of each rule's findings.")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--size", type=int, default=30)
    parser.add_argument(
        "--held-out", action="store_true", help="only pages whose path has an odd CRC-32"
    )
    options = parser.parse_args()
    command = [sys.executable, "-m", "doclint", "check", "docs", "--format=json", "--no-cache"]
    output = subprocess.run(command, cwd=options.checkout, stdout=subprocess.PIPE).stdout
    by_rule = defaultdict(list)
    for finding in json.loads(output):
        if zlib.crc32(finding["path"].encode()) % 2 or not options.held_out:
            by_rule[finding["rule"]].append(finding)
    for rule, findings in sorted(by_rule.items()):
        print(f"\n## {rule}: {len(findings)} findings")
        size = min(options.size, len(findings))
        for finding in random.Random(options.seed).sample(findings, size):
            text = (options.checkout / finding["path"]).read_text("utf-8", "replace")
            line, at = text.split("\n")[finding["line"] - 1], finding["column"] - 1
            print("{path}:{line}: {message}".format(**finding))
            print(f"    {line[max(at - CONTEXT, 0) : at]}>>>{line[at : at + CONTEXT]}")


if __name__ == "__main__":
    main()
