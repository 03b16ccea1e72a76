"""skore's cross-validated report with all of its checks, as HTML. It runs in the peers' environment.

python benchmarks/speed/with_skore.py DATA.csv TARGET logistic|forest
"""

import runpy
import sys
from pathlib import Path

import pandas as pd
from skore import evaluate

if __name__ == "__main__":
    path, target, name = sys.argv[1:]
    model = runpy.run_path(str(Path(__file__).with_name("pipelines.py")))[name]
    table = pd.read_csv(path)
    report = evaluate(model, table.drop(columns=target), table[target], splitter=5)
    checks = report.checks.summarize()
    Path("skore.html").write_text(report._repr_html_() + checks._repr_html_(), encoding="utf-8")
