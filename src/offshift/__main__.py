"""`python -m offshift`."""

import sys

from offshift.cli.main import main

sys.exit(main())
