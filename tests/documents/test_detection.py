import pytest

from fairseq_coref.errors import FormatError
from tests.documents.samples import CONLL, SAMPLES, read

PROSE = [
    "In 1 week Tom sold his house (2019)\n",
    "1 Call Tom (2)\n2 Ask him about the car (3)\n",
    "1\tCall Tom (2)\n2\tAsk him (3)\n",
    'The API returns "tokens": [1, 2]. It is fast.\n',
]
ABOUT_FORMATS = [
    '{"text": "Hi"} is what it sends.\nIt is fast.\n',
    '{"text": "Hi"} is what it sends.\n',
    "# text = what the reader sees\nIt is short.\n",
    f"A file looks so:\n\n{CONLL}",
    "1 Pros -\n2 Cons -\n",
    '<?xml version="1.0"?> opens the file.',
]


@pytest.mark.parametrize("name, texts", [("a.txt", PROSE + ABOUT_FORMATS), ("a.md", ABOUT_FORMATS), ("a", PROSE)])
def test_prose_is_prose(tmp_path, name, texts):
    for text in texts:
        assert read(tmp_path, text, name, accept_raw_text=True, language="en")[0].text == text


@pytest.mark.parametrize("text", PROSE)
def test_prose_is_no_corpus(tmp_path, text):
    with pytest.raises(FormatError, match=r"a\.txt:1: is raw text, not CoNLL"):
        read(tmp_path, text, "a.txt")


@pytest.mark.parametrize("content", [*SAMPLES.values(), "0\tMia\t(1)\n1\tleft\t-\n", "d 0 0 Mia (1)\nd 0 1 left -\n"])
def test_a_corpus_may_be_named_txt(tmp_path, content):
    assert read(tmp_path, content, "a.txt", accept_raw_text=True) == read(tmp_path, content, "a")


@pytest.mark.parametrize(
    "name, content, kind",
    [
        ("a.xml", '<?xml version="1.0"?>\n<!DOCTYPE markables SYSTEM "markables.dtd">\n<markables/>', "MMAX XML"),
        ("a", '<?xml version="1.0"?><xmi:XMI xmi:version="2.0"/>', "UIMA XMI"),
        ("a.tsv", "ID\tText\tPronoun\tPronoun-offset\tA\n", "GAP"),
        (
            "a.json",
            '[{"text": "Nora", "annotator": 1, "annotation_id": 1, "lead_time": 2}]',
            "Label Studio's JSON-MIN,",
        ),
        ("a.xml", "<TEI>Nora</TEI>", "XML, not"),
        ("a.csv", "id,text\n1,Nora left\n", "a table, not"),
    ],
)
def test_markup_is_refused_by_its_name(tmp_path, name, content, kind):
    with pytest.raises(FormatError, match=f"is {kind} "):
        read(tmp_path, content, name, accept_raw_text=True)
    assert read(tmp_path, content, name, format="text", language="en")[0].text == content
