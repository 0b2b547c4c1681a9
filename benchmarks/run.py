"""Print the table of docs/performance.md: python benchmarks/run.py [GROUP ...] [--data FILE ...]"""

import argparse

import explore
import solvers
import tables
import window

GROUPS = (
    solvers.sgd,
    solvers.closed_form,
    solvers.largest,
    solvers.prediction,
    solvers.nystrom,
    tables.reading,
    tables.million,
    window.startup,
    window.responsive,
    explore.dragging,
    explore.maps,
)

if __name__ == "__main__":
    groups = {group.__name__: group for group in GROUPS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(groups)}; all by default")
    options = parser.parse_args()
    print("| Work | Target | Measured | Met |\n| --- | --- | --- | --- |")
    for name in options.groups or groups:
        groups[name]()
