import sys

from ascendkit.cli import main

sys.exit(main())
