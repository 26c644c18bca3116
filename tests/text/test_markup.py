# ruff: noqa: E501
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench import Preparation
from sumbench.text.cleaning.markup import extract_plain_text
from sumbench.text.preparation import prepare_articles
from tests.helpers.support import build_cluster

PLAIN = "The mill\n\nIt reopened on Friday. Orders & sales rose.\n\nStaff are back"


@pytest.mark.parametrize(
    "marked_up",
    [
        "<h1>The mill</h1><p>It reopened on Friday. Orders &amp; sales rose.</p>Staff are back",
        "<P>The mill<P>It re<B>open</B>ed on\n  Friday.&nbsp;Orders &#38; sales rose.<P>Staff are back",
        "The mill<br><br>It reopened on Friday. Orders & sales rose.<br/><br />Staff are back",
        "The mill\n\nIt <a href='/?a>b'>reopened</a> on Friday. Orders & sales rose.\n\nStaff are back",
        """<!DOCTYPE html><html><head><title>News</title><style>p > a {}</style></head><body>
        <nav><ul><li>Home</ul></nav><!-- <p>An old draft.</p> --><h2>The mill</h2>
        <div>It reopened <img src="x.png"> on Friday.
        Orders &amp; sales rose.<script>if (a < b) { x = "</p>" }</script></div>
        <ul><li>Staff are back</li></ul></body></html>""",
        """<DOC>\n<DOCNO> X1.2 </DOCNO>\n<TEXT>\n<P>\nThe mill\n</P>\n<P>\nIt reopened on
        <TIMEX type="day">Friday</TIMEX>. Orders &AMP; sales rose.\n</P><P>Staff are back</P></TEXT></DOC>""",
        """<?xml version="1.0"?><story><headline>The mill</headline><para><![CDATA[It reopened on\
 Friday. Orders & sales rose.]]></para><para>Staff are back</para></story>""",
        "&lt;p&gt;The mill&lt;/p&gt;&lt;p&gt;It reopened on Friday. Orders &amp;amp; sales rose."
        "&lt;/p&gt;Staff are back",
    ],
)  # fmt: skip
def test_markup_gives_its_plain_text(marked_up):
    assert extract_plain_text(marked_up) == PLAIN
    assert build_cluster(marked_up).sentences == build_cluster(PLAIN).sentences


@pytest.mark.parametrize(
    "prose",
    [
        "If a < b and c > d, stop.",
        "If a <b and c> d, or x<y and y>z, stop. We <3 it (p<0.05).",
        "A List<String> or a vector<int> will do.",
        "Write to Mara <mara@example.org>, or see <https://example.org/a/>.",
        "Wrap it in a <p> element.",
    ],
)
def test_prose_stays_as_it_is(prose):
    assert extract_plain_text(prose) == prose
    assert extract_plain_text(f"<div>{prose}</div>") == prose


@pytest.mark.parametrize("stray", ['<script src="a.js">', "<iframe id=a>", '<div class="ad">'])
def test_a_stray_tag_hides_and_joins_nothing(stray):
    assert extract_plain_text(f"{stray}\n\n{PLAIN}") == PLAIN


def test_only_whole_entities_are_decoded_in_prose():
    assert extract_plain_text("AT&T; R&amp;D at /?a=1&copy=2") == "AT&T; R&D at /?a=1&copy=2"


def test_order_and_truncation_go_by_the_text():
    articles = ['<div class="story-body wide"><b> Short </b> one.</div>', "A longer one."]
    preparation = Preparation(article_order="longest-first", truncate_source=4)
    assert prepare_articles(articles, preparation) == ["A longer", "Short one."]


PARTS = ["<p>", "</p>", "<![", "<!--", "<", ">", "&", "&#99999999;", "<a b='", "</", "<?", " x "]


@given(st.lists(st.sampled_from(PARTS)).map("".join))
def test_broken_markup_keeps_the_text_around_it(middle):
    text = extract_plain_text(f"<p>first {middle} last</p>")
    assert text.startswith("first") and text.endswith("last")
