"""How soon the HTML report of 22 systems on 5,622 examples is usable, in Chromium."""

import time

from benchmarks.harness import SCRATCH, SUMBENCH, measure_command, print_result
from benchmarks.reports import create_wide_run
from tests.helpers.browser import CHROMIUM, launch_chromium, open_file, wait_until_rendered


def main() -> None:
    if not CHROMIUM:
        print("not measured: the HTML page, which needs Chromium")
        return
    measure_command(
        SUMBENCH, "report", create_wide_run(), "--baseline", "lead", "--out", "page.html"
    )
    with launch_chromium() as browser:
        page = browser.new_page()
        start = time.perf_counter()
        open_file(page, SCRATCH / "page.html")
        print_result("seconds until the page is rendered", time.perf_counter() - start, "<= 2")
        start = time.perf_counter()
        page.select_option("#a", index=5)
        wait_until_rendered(page)
        print_result("seconds to compare another system", time.perf_counter() - start, "<= 0.5")


if __name__ == "__main__":
    main()
