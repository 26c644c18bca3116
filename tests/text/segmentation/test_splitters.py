# ruff: noqa: E501
"""Sentence splitting. The samples are model-written."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench import SumbenchError
from sumbench.text.language import find_language
from sumbench.text.segmentation.sentence_rules import insert_sentence_breaks
from sumbench.text.segmentation.splitters import split_article
from sumbench.text.tokenization.words import count_words, tokenize_unicode
from tests.helpers.support import build_cluster
from tests.text.strategies import texts


def assert_splits(marked, language="en"):
    """`marked` has a bar at each sentence end."""
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert build_cluster(marked.replace("|", ""), language).sentences == expected


def test_shared_splitting_cases(cases):
    splits = [case for case in cases if case["task"] == "split"]
    assert splits
    for case in splits:
        actual = [" ".join(sentence.split()) for sentence in build_cluster(case["text"]).sentences]
        assert actual == case["expect"]["sentences"], case["id"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["The U.S. Navy left at 3 p.m. Monday.", "It sailed to the U.S.", "The crew slept."],
        ['"Why now?" she asked.', "Nobody knew!", "Really?!", "Yes."],
        ["the mill shut.", "about 40 staff left.", "why?", "nobody knows."],
        ['he said : " we are done . "', "mr . lee left .", '" so be it , " he said .'],
        ['"It opens, and is never closed.', "Yet this is a sentence.", "So is this."],
        ["1. Buy approx. five lb. of flour.", "Wait . . . then bake."],
        ["ASH, Mass. (AP) — They went to mass.", "Snow fell."],
        ["他说：“好。”", "大家走了。"],
        ["建立了模型.", "结果很好."],
        ["आज बारिश होगी।", "कल धूप होगी।"],
    ],
)
def test_sentence_ends(sentences):
    assert build_cluster(" ".join(sentences)).sentences == sentences


@pytest.mark.parametrize(
    "marked",
    [
        "It was built in 1821.[1]| It burned.[2][3]| Why?[note 4]| Nobody knows.[citation needed]",
        'He called it "a ruin."[7]| Rain fell.¹²| It is modern art. [8]| Visitors came.',
        "It spreads in mice.12| Rats resist it.3,4| Doses vary.5–7| We gave 3.12 Units.",
        "Lee et al.[3] found it.| Ref. [4] agrees.| [5] does not.",
        "**It slipped.** |Tests failed.| _Dr. Lee left._| *Why?*| Run `make.`| Done.",
        "**1. Mix** the flour.| Bake it.",
        "See Orrin v. Maple Hous. Auth., 512 F. Supp. 2d 101 (S.D.N.Y. 2007).| It failed.",
        "It applied Fed. R. Civ. P. 12(b)(6).| See 88 F.3d 20 (2d Cir. 1996).| Sec. 4 was void.",
        "See 100 Harv. L. Rev. 1, 61 Fed. Reg. 123 and 110 Stat. 2105.| Id. at 5 agrees.",
        "Board of Educ. v. Pike Mfg. Co. was upheld (Tex. App. 2003), cert. denied.| It stands.",
        "Eq. (3), Tab. 2 and Fig. S1 match Sec. IV.| See J. Biol. Chem. 270, 12.| It holds.",
        "This was shown by Smith.| Fig. 2 has it.| They flew to Paris.| 20 stayed with Mr. Lee.| 5 left.",
        "She told E! News that Yahoo! Finance erred.| OK! Magazine agreed.| Wow!| Fans left Yahoo!| The end.",
        "Panic! At the Disco played.| ~~It rained.~~| See U.S. Const. art. I, pt. 2 and Suppl. Fig. 3.",
        "Risk fell by 12%.4,5| Others agree.| [Read this.](http://a.org/b.c)| Then go.",
        "Cal. Civ. Code § 17 and Tex. Penal Code Ann. § 22 bind Ohio.| See Rev. Code § 5.",
        "The Mot. to Dismiss cites Compl. ¶ 12.| It names Apple.| eBay joined after 5 min. of talk.",
        "Who Wants to Be a Millionaire? is back.| Exp. 2 is in Appx. 4.| why?| nobody knows.",
        "she told e ! news so .| wow !| fans left .",
        "市長は「橋は安全だ。」と述べた。|「行こう。」|彼は立った。",
    ],
)
def test_english_rules(marked):
    assert_splits(marked)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("ru", "В 1998 г. суд применил ст. 15 ГК РФ.| Писал А. С. Петров, т. е. автор.| См. п. 3 ч. 2 ст. 7.| Всё."),
        ("uk", "Він живе на вул. Шевченка з 2001 р. і працює.| Див. табл. 3.| Це все."),
        ("de", "Der 1. FC Nord spielte im 3. Jahr z. B. gegen den 2. Bezirk.| Er wurde 40.| Dann ging er."),
        ("de", "Sie liefen 5 km.| Peter kam 1998.| Anna nicht."),
        ("de", "er kam am 3. mai .| sie ging .| es regnete ."),
        ("pl", "Mieszka przy ul. Długiej, tj. w centrum.| Ma ok. 40 lat.| Zob. art. 5 ust. 2.| Koniec."),
        ("cs", "Dne 3. května přišel Mgr. Novák, tzv. expert.| Začala 2. Světová válka.| Konec."),
        ("fi", "Hän tuli 3. toukokuuta esim. junalla.| Se oli 12. Suomen mestaruus.| Loppu."),
        ("tr", "Doç. Dr. Ali 2. Dünya Savaşı hakkında konuştu.| Herkes dinledi."),
        ("fr", "M. Dupont est venu.[1]| **Il est parti.**| Mme. Roy reste, cf. p. 12.| Fin."),
        ("pt", "O Sr. Silva mora na Av. Paulista.| Veja o art. 5.| Fim."),
        ("hu", "II. Erzsébet kb. 70 évig uralkodott.| Ezt írta."),
        ("nl", "Zie blz. 12 en hfst. 3.| Mevr. Jansen kwam ook."),
        ("ja", "『雨だ！』という声がした。|「はい。」|そして帰った。"),
        ("hi", "डॉ. शर्मा आए।| वे खुश थे।"),
        ("ar", "قال د. أحمد ذلك.| ثم ذهب."),
        ("ja", "「橋は安全だ。問題はない。」と述べた。|「行こう。」|彼は立った。"),
        ("ko", '그는 "안전하다."라고 말했다.| 비가 왔다.| 20명이 떠났다.'),
        ("th", "ฝนตกหนักทั่วเมืองตั้งแต่เมื่อคืนนี้ |โรงเรียนประกาศหยุดเรียน 2 วัน และเจ้าหน้าที่เร่งสูบน้ำ |ชาวบ้านต้องขนของขึ้นที่สูง"),
    ],
)  # fmt: skip
def test_other_languages(language, marked):
    assert_splits(marked, language)


def test_no_sentence_crosses_a_paragraph_or_an_article():
    cluster = build_cluster("Heading NEWLINE_CHAR NEWLINE_CHAR and more. Next ||||| last one |||||")
    assert cluster.sentences == ["Heading", "and more.", "Next", "last one"]
    assert cluster.articles.tolist() == [0, 0, 0, 1]
    assert cluster.paragraphs[0] != cluster.paragraphs[1] == cluster.paragraphs[2]
    assert build_cluster("a caption     the story . ").sentences == ["a caption", "the story ."]


TRANSCRIPT = (
    "today we are going to fix a flat tyre on the back wheel so take the wheel off the frame and "
    "let out the rest of the air then push two levers under the rim of the tyre and work it loose "
    "now pull out the tube and pump it up a little until you hear where the hole is"
)


@pytest.mark.parametrize(
    "layout", [TRANSCRIPT, TRANSCRIPT + " " + TRANSCRIPT + ".", textwrap.fill(TRANSCRIPT, 40)]
)
def test_transcript_is_split_to_sentence_length(layout):
    cluster = build_cluster(layout)
    assert " ".join(cluster.sentences).split() == layout.split()
    assert cluster.lengths.min() >= 5 and cluster.lengths.max() <= 30
    assert cluster.sentences[1].startswith("so take")


def test_long_written_sentence_is_not_split():
    assert len(build_cluster(TRANSCRIPT.capitalize() + ".")) == 1
    assert len(build_cluster(TRANSCRIPT.replace(" and", ", and"))) == 1


def test_insert_sentence_breaks_adds_only_newlines():
    text = "It rose.[1] It fell.\nmr . lee left . the end ."
    assert insert_sentence_breaks(text) == "It rose.[1]\n It fell.\nmr .\n lee left .\n the end ."


@given(st.lists(st.sampled_from([*'ab Z.?!"”)\n\r1。é', "Mr", " . ", "\u2028"])).map("".join))
def test_splitting_preserves_all_words(text):
    for splitter in ("rules", "sentencex", "lines"):
        cluster = build_cluster(text, splitter=splitter)
        assert [w for i in range(len(cluster)) for w in cluster.words(i)] == tokenize_unicode(text)
        assert all(
            cluster.words(i) == tokenize_unicode(s) != [] for i, s in enumerate(cluster.sentences)
        )


def test_missing_punkt_tables_error_names_the_download_command():
    with pytest.raises(SumbenchError, match=r"nltk\.downloader punkt_tab"):
        build_cluster("Text.", "zh", splitter="punkt")


@given(st.lists(texts.filter(lambda text: "|" not in text), max_size=3))
def test_cluster_matches_split_article(articles):
    cluster = build_cluster("|||||".join(articles))
    expected = [
        segment.strip()
        for article in articles
        for segment in split_article(article.strip(), "rules", find_language("en"))
        if tokenize_unicode(segment)
    ]
    assert cluster.sentences == expected
    assert [cluster.get_sentence(index) for index in range(len(cluster))] == expected
    assert cluster.lengths.tolist() == count_words(expected).tolist()


def test_rejected_transcript_leaves_adjacent_articles_intact():
    cluster = build_cluster(f"Ice came. Ships left. ||||| {TRANSCRIPT} ||||| Tugs stayed.")
    assert cluster.sentences[:2] == ["Ice came.", "Ships left."]
    assert cluster.words(len(cluster) - 1) == ["tugs", "stayed"]
    assert cluster.articles.tolist() == [0, 0, *[1] * (len(cluster) - 3), 2]
    assert cluster.token_counts.sum() == 6 + len(TRANSCRIPT.split())
