"""Print the table of docs/performance.md: python benchmarks/run.py [GROUP ...] [--data FILE ...]"""

import argparse

import asking
import defaults
import explore
import large
import peers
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
    defaults.choices,
    defaults.large_sgd,
    large.product,
    large.growing,
    tables.reading,
    tables.million,
    tables.predicting,
    window.startup,
    window.responsive,
    window.many_runs,
    explore.dragging,
    explore.views,
    explore.maps,
    asking.profiler,
    asking.explaining,
    peers.catboost,
    peers.smoothing,
    peers.tuning_time,
)

if __name__ == "__main__":
    groups = {group.__name__: group for group in GROUPS} | {
        "tuning": lambda: options.data and tuning.against_grid_search(options.data),
        "kin40k": lambda: options.kin40k and tuning.kin40k(*options.kin40k),
        "casp": lambda: options.casp and large.casp(options.casp),
        "waits": waits.waits,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(groups)}; all by default")
    parser.add_argument("--data", nargs="+", default=[], metavar="FILE[,KEY=VALUE...]", help=tuning.DATA_HELP)
    parser.add_argument("--kin40k", nargs=2, metavar=("DATA", "TEST_MASK"), help="the files of the kin40k benchmark")
    parser.add_argument("--casp", metavar="FILE", help="CASP.csv, from the UCI Machine Learning Repository")
    parser.add_argument("--list", action="store_true", help="name the groups that would run, and stop")
    options = parser.parse_args()
    chosen = {name: groups[name] for name in options.groups or groups}
    if options.list:
        parser.exit(message=" ".join(chosen) + "\n")
    print("| Work | Measured |\n| --- | --- |")
    for group in chosen.values():
        group()
