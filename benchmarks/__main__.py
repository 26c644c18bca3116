"""Runs every benchmark in its own process, and continues after a failure."""

import subprocess
import sys

SCRIPTS = (
    "main_job", "scoring", "methods", "learned", "domains", "model_metrics", "agreement",
    "bertscore", "generation", "reports", "html_page", "features",
)  # fmt: skip

failed = []
for name in SCRIPTS:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
if failed:
    sys.exit(f"failed: {', '.join(failed)}")
