import subprocess
import sys

from fairseq_coref.documents import read_documents
from fairseq_coref.tools.download.packing import write_tar
from tests.launch import ROOT

SENTENCES = ["Wild and mutant mice ran .", "Wild mice hid ."]
PARTS = [[(0, 4), (16, 20)], [(27, 36)], [(9, 15), (16, 19)], [(32, 36)]]  # only a space lies in the third one's gap


def test_the_conversion_keeps_discontinuous_mentions_that_share_a_word(tmp_path):
    spans = ["".join(f'<span start="{start}" end="{end}"/>' for start, end in parts) for parts in PARTS]
    nodes = [f'<annotation id="a{n}">{s}</annotation><vertex id="{n}" annotation="a{n}"/>' for n, s in enumerate(spans)]
    links = [f'<triple subject="{n}" object="{n + 1}" property="Coreferring strings"/>' for n in (0, 2)]
    rows = [f"{number}\t{word}\n" for sentence in SENTENCES for number, word in enumerate(sentence.split(), 1)]
    ids = {f"ids/craft-ids-{split}.txt": b"101 102" for split in ("train", "dev", "test")}
    write_tar(tmp_path / "articles.tar.gz", ids | {"txt/101.txt": "\n".join(SENTENCES).encode()})
    write_tar(tmp_path / "conllu.tar.gz", {"101.conllu": "".join(rows).encode()})
    write_tar(tmp_path / "coreference.tar.gz", {"101.xml": f"<all>{''.join(nodes + links)}</all>".encode()})
    subprocess.run([sys.executable, ROOT / "examples/craft/make_data.py", tmp_path, tmp_path / "out"], check=True)
    for name in ("test", "craft"):
        (article,) = read_documents(tmp_path / "out" / f"{name}.conllu")
        assert article.sentence_starts == [0, 6]
        assert sorted([mention.word_ranges for mention in entity.mentions] for entity in article.entities) == [
            [((0, 0), (3, 3)), ((6, 7),)],
            [((2, 3),), ((7, 7),)],
        ]
