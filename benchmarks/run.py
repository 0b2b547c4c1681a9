"""Print the table of docs/performance.md: python benchmarks/run.py [GROUP ...] [--data FILE ...]"""

import argparse

import explore
import solvers
import tables
import tuning
import waits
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
    groups = {group.__name__: group for group in GROUPS} | {
        "tuning": lambda: options.data and tuning.against_grid_search(options.data),
        "kin40k": lambda: options.kin40k and tuning.kin40k(*options.kin40k),
        "waits": waits.waits,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(groups)}; all by default")
    parser.add_argument("--data", nargs="+", default=[], metavar="FILE[,KEY=VALUE...]", help=tuning.DATA_HELP)
    parser.add_argument("--kin40k", nargs=2, metavar=("DATA", "TEST_MASK"), help="the files of the kin40k benchmark")
    options = parser.parse_args()
    print("| Work | Target | Measured | Met |\n| --- | --- | --- | --- |")
    for name in options.groups or groups:
        groups[name]()
