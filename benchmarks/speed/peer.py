"""One run of another tool, as its manual shows it. This runs in the peers' own environment.

python benchmarks/speed/peer.py skore DATA.csv TARGET MODEL
python benchmarks/speed/peer.py tabaudit DATA.csv TARGET
"""

import os
import runpy
import sys
from pathlib import Path


def skore(path, target, model):
    import pandas as pd
    from skore import evaluate

    estimator, table = runpy.run_path(str(Path(__file__).with_name("pipelines.py")))[model], pd.read_csv(path)
    report = evaluate(estimator, table.drop(columns=target), table[target], splitter=5)
    Path("peer.html").write_text(report.checks.summarize()._repr_html_(), encoding="utf-8")


def tabaudit(path, target):
    from tabaudit.cli import app

    app(["audit", path, "--target", target, "--html", "peer.html"])


def stop_at_the_network(event, _):
    """A wait for a server would count against the peer."""
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("The peer tried to use the network.", file=sys.stderr, flush=True)
        os._exit(1)


if __name__ == "__main__":
    sys.addaudithook(stop_at_the_network)
    {"skore": skore, "tabaudit": tabaudit}[sys.argv[1]](*sys.argv[2:])
