"""Raw text as people have it. In what is expected, a space parts words and ` / ` parts sentences."""

import time

import pytest

from fairseq_coref.documents import document_from_text
from fairseq_coref.documents.cutting.sentences import find_sentences

GLUED = {
    "Ida met Bo Lund.[1] She left.[2][note 3] He wept.[citation needed] Why?": (
        "Ida met Bo Lund . [ 1 ] / She left . [ 2 ] [ note 3 ] / He wept . [ citation needed ] / Why ?"
    ),
    "Lund,[4] a poet, met Ida[5]. [6] She left.": "Lund , [ 4 ] a poet , met Ida [ 5 ] . [ 6 ] / She left .",
    "Ida left.¹² He met Lund.3 She paid 3.5 m²": "Ida left . ¹² / He met Lund . 3 / She paid 3.5 m²",
    '"Call Ida"—she knows him,--and me;you too': '" Call Ida " — she knows him , -- and me ; you too',
    "Ida(she)left...he,too,paid 1,000": "Ida ( she ) left ... he , too , paid 1,000",
    "[Ida](https://a.org/I_(x)?q=1) left. **She** ran.": "[ Ida ] ( https://a.org/I_(x)?q=1 ) left . / ** She ** ran .",
    "See www.a.org/b, or mail ida@a.org. It works :-)": "See www.a.org/b , or mail ida@a.org . / It works :-)",
    "*Ida left.* She ran. 😀 He too": "* Ida left . * / She ran . 😀 / He too",
    "<p>Bo met Ida.</p><p>She ran</p>": "<p> Bo met Ida . </p> / <p> She ran </p>",
    '<div><h1>Ida</h1>Bo saw <a href="i.html">her</a>.&nbsp;He ran.</div>\n<hr>': (
        '<div> <h1> Ida </h1> / Bo saw <a href="i.html"> her </a> . / &nbsp; He ran . </div> <hr>'
    ),
    "Ida left.[2]: 14 She ran.[3]:5–6 Bo too.": "Ida left . [ 2 ] : 14 / She ran . [ 3 ] : 5 – 6 / Bo too .",
    "Ida left.<ref>Wu, p. 3.</ref> She ran.{{cn}} Bo too.": (
        "Ida left . <ref> Wu , p. 3 . </ref> / She ran . { { cn } } / Bo too ."
    ),
    "It is so. ![Ida](a.png) <!-- Bo -->": "It is so . / ! [ Ida ] ( a.png ) < ! -- Bo -- >",
    "<b>Ida</b>’s son†•Bo\u200e": "<b> Ida </b> ’s son † • Bo \u200e",
    "<Ida> if a<b": "< Ida > if a < b",
}
ABBREVIATED = {
    "Capt. Lund came. Later Sgt. Will Lund left.": "Capt. Lund came . / Later Sgt. Will Lund left .",
    "Wu et al. (2020) saw it in Fig. 2 and Eq. 4. Go.": "Wu et al. ( 2020 ) saw it in Fig. 2 and Eq. 4 . / Go .",
    "J. R. Lund left the U.S. She met the U.S. Army.": "J. R. Lund left the U.S. / She met the U.S. Army .",
    "So did I. Bo said no. Ida is ill. Bo met Jan. She ran.": (
        "So did I . / Bo said no . / Ida is ill . / Bo met Jan . / She ran ."
    ),
    "Take No. 5 on Jan. 3, or plan B. It costs approx. five.": (
        "Take No. 5 on Jan. 3 , or plan B . / It costs approx. five ."
    ),
    'He said "in the U.S." Ida left.': 'He said " in the U.S. " / Ida left .',
    "Er kam am 3. Mai 1990. Ida nicht.": "Er kam am 3. Mai 1990 . / Ida nicht .",
    "Er kam z. B. mit Ida. Sie nicht.": "Er kam z. B. mit Ida . / Sie nicht .",
    "The assoc. dean came.": "The assoc . dean came .",
}
LOWER_CASE = {
    "bo is ill. bring soup. ok? yes! see dr. lund": "bo is ill . / bring soup . / ok ? / yes ! / see dr. lund",
    "Bo is out. he left. iPhones ring.": "Bo is out . / he left . / iPhones ring .",
    "well... maybe": "well ... maybe",
    "er kam z.b. heute. sie nicht.": "er kam z.b. heute . / sie nicht .",
}
QUOTED = {
    '"I left. He came. Go!" she said.': '" I left . / He came . / Go ! " she said .',
    "“Go!” Ida said. “Why?” Bo left.": "“ Go ! ” Ida said . / “ Why ? ” / Bo left .",
    'Bo said " go . " He left .': 'Bo said " go . " / He left .',
    "«Иди!» — сказал он. «Нет». Она ушла.": "« Иди ! » — сказал он . / « Нет » . / Она ушла .",
    "Это я. Ира жила на ул. Мира. Он её муж. Олег.": "Это я . / Ира жила на ул. Мира . / Он её муж . / Олег .",
    "Ποιος ήρθε; Ο Νίκος.": "Ποιος ήρθε ; / Ο Νίκος .",
    "ის მოვიდა. „ის წავიდა.“ კარგი.": "ის მოვიდა . / „ ის წავიდა . “ / კარგი .",
    "Նա եկավ։ Նա գնաց։": "Նա եկավ ։ / Նա գնաց ։",
    'הוא אמר "לצה"ל." היא באה.': 'הוא אמר " לצה"ל . " / היא באה .',
    "جاء،ثم ذهب. لماذا؟ «لا.» نعم": "جاء ، ثم ذهب . / لماذا ؟ / « لا . » / نعم",
    '"कहाँ हो?" उसने पूछा।वह गया।': '" कहाँ हो ? " उसने पूछा । / वह गया ।',
    "அவன் வந்தான். அவள் போனாள்.": "அவன் வந்தான் . / அவள் போனாள் .",
    '他来了。"好。"她走了。': '他 来 了 。 / " 好 。 " / 她 走 了 。',
    "「来た。」と言った。雨だ。": "「 来 た 。 」 と 言 っ た 。 / 雨 だ 。",
    '그는 "가자."라고 했다. 왔다.': '그는 " 가자 . " 라고 했다 . / 왔다 .',
}
LAID_OUT = {
    "# Ida\nShe has\ntwo:\n1. A cat\n2. A dog\n- it barks\n## Bo": (
        "# Ida / She has two : / 1. A cat / 2. A dog / - it barks / # # Bo"
    ),
    "Life[edit]\nIda ran\n== Work ==\nShe wrote": "Life [ edit ] / Ida ran / = = Work = = / She wrote",
    "Ida\n---\n| Bo | he |\n| Eva | she |\n```\nx\n```": "Ida --- / | Bo | he | / | Eva | she | / ``` / x / ```",
    "Hi\nana: i left\nSpeaker 1: hi\n10:15 Jean-Luc: hi": "Hi / ana : i left / Speaker 1 : hi / 10:15 Jean - Luc : hi",
    "She paid\n(a) Ida may go;\n(2) Bo too\n◦ Eva not": "She paid / ( a ) Ida may go ; / ( 2 ) Bo too / ◦ Eva not",
    "Childhood\nLund was often ill, and stayed at home.": "Childhood / Lund was often ill , and stayed at home .",
    "Later the doctor met\nIda at home, and left.": "Later the doctor met Ida at home , and left .",
    "made by the\n\fsame group": "made by the same group",
    "He has cancer.2,3 She came.4–6 Bo lost.[iv] Go.": "He has cancer . 2,3 / She came . 4–6 / Bo lost . [ iv ] / Go .",
    "\ufeffIda left": "\ufeff Ida left",
    "Ida: hi\nBo Lund: hi\n[12:01] eva: hi\n<ole> hi": "Ida : hi / Bo Lund : hi / [ 12:01 ] eva : hi / < ole > hi",
}
AS_IN_GUM = {
    "Her ex-husband co-wrote a well-known e-mail": "Her ex-husband co-wrote a well - known e-mail",
    "I'LL go, DON'T you, Bo'd've gone": "I 'LL go , DO N'T you , Bo'd 've gone",
    "Bo's van didn't start": "Bo 's van did n't start",
    "She wed him, no id": "She wed him , no id",
}
CASES = GLUED | ABBREVIATED | LOWER_CASE | QUOTED | LAID_OUT | AS_IN_GUM


@pytest.mark.parametrize("text", CASES)
def test_words_and_sentences(text):
    assert " / ".join(map(" ".join, document_from_text(text).sentences)) == CASES[text]


def test_an_abbreviation_that_another_tokenizer_cut_ends_nothing():
    assert find_sentences("Sgt . Lund left . He ran", [(0, 3), (4, 5), (6, 10), (11, 15), (16, 17), (18, 20)]) == [0, 5]


@pytest.mark.parametrize(
    "unit",
    ["He left. ", ". ", "a.", '"', "[1", ".](", "<a b=c ", "</p>", "www.(", " ", "\n", "A. ", "! a ", "-", ".<ref>"],
)
def test_time_is_linear(unit):
    def seconds(times):
        start = time.process_time()
        document_from_text(f"So. {unit * times}x", language="en")
        return time.process_time() - start

    seconds(1)
    assert seconds(16_000) < 24 * seconds(2_000) + 0.2
