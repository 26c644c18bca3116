import subprocess
import sys

import pytest

from sumbench.text.cleaning.markup import extract_plain_text

PAGE = """<!DOCTYPE html><html><head><title>Mill reopens | Valley Times</title>
<style>{style}</style></head><body>
<div id="cookie-banner">We use cookies to improve your experience. Please accept them.</div>
<header><div class="masthead">The Valley Times, your local news source since 1921.</div>
<ul class="menu"><li><a href="/">Home</a></li><li><a href="/news">News</a></li></ul></header>
<main><article><h1>Mill reopens</h1>
<p>The mill reopened <img src="a.png">on Friday. Forty staff returned to <a href="#">work</a>.</p>
<figure><img src="b.png"><figcaption>The mill in 1990. Photo by staff.</figcaption></figure>
<h2>Orders</h2><p>The owner said that <code>orders</code> were up. See the figures:</p>
<table><tr><td>2020</td><td>15 tons of flour</td></tr></table><pre>grind --fine</pre>
<p>He plans to hire:</p><ul><li>Two millers in May.</li><li>A driver in June.</li></ul>
</article></main>
<aside><p>Ten things that you did not know about your cat will surprise you.</p></aside>
<div class="comments"><p>Great article, thanks for sharing it with all of us.</p></div>
<footer>Copyright The Valley Times. All rights reserved.</footer></body></html>"""


@pytest.mark.parametrize("style", ["", "a {}" * 5000], ids=["small", "large"])
def test_a_page_is_read_as_its_main_text(style):
    assert extract_plain_text(PAGE.format(style=style)).split("\n\n") == [
        "Mill reopens",
        "The mill reopened on Friday. Forty staff returned to work.",
        "Orders",
        "The owner said that orders were up.",
        "He plans to hire:",
        "Two millers in May.",
        "A driver in June.",
    ]


def test_a_line_break_does_not_end_a_paragraph():
    page = PAGE.format(style="").replace("staff returned", "staff<br>returned")
    assert "Forty staff\nreturned to work." in extract_plain_text(page)


def test_plain_text_imports_no_parser():
    code = (
        "import sys, sumbench; sumbench.summarize('It rained <b>all</b> day. Staff left.', 'lead');"
        "assert not {'markdown_it', 'trafilatura', 'lxml'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
