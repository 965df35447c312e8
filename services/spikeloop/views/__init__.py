"""Pictures of runs: the report, the live page, the comparison of arms, and the ready plot.

Python decides what is shown and reduces it to size. The modules in `web/` draw it.
"""
