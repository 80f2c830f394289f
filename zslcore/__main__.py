"""``python -m zslcore`` is ``zsl``."""

import sys

from zslcore.cli import main

sys.exit(main())
