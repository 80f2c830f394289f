"""Compare: saved runs in a table, two of them side by side, and exports."""

from zslcore.ui.compare import comparing

if saved := comparing.listing():
    comparing.table(saved)
    comparing.pair(saved)
else:
    comparing.invitation()
