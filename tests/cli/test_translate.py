import gzip
import io

import pytest

from fairseq_coref.api.translator import Translator
from fairseq_coref.cli import main
from tests import translation_kit as kit
from tests.launch import run

DOG, WAIT, RED = "We see the dog.", "We wait.", "It is red."


@pytest.fixture
def translate(tmp_path, capsys):
    def translate(name, content, *flags):
        path = tmp_path / "text.en"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main(["translate", str(kit.model(name)), str(path), "--beam", "2", *map(str, flags)])
        output, errors = capsys.readouterr()
        return errors.splitlines()[-1] if status else output

    return translate


def expected(*documents):
    return [text for document in kit.translator("cadec").translate(documents) for text in document]


def test_a_line_in_is_a_line_out(translate):
    dog, wait, red, alone = expected([DOG, WAIT, RED], [RED])
    assert translate("cadec", f"\n{DOG} {WAIT}\n{RED}\n\n \n{RED}") == f"\n{dog} {wait}\n{red}\n\n\n{alone}\n"


def test_output_is_utf8_in_any_locale(translate, monkeypatch):
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    monkeypatch.setattr(Translator, "translate", lambda *_, **__: [["Tür"]])
    translate("plain", "door")
    assert stdout.buffer.getvalue() == "Tür\n".encode()


def test_sentences_are_not_split_on_request(translate):
    assert translate("cadec", f"{DOG} {WAIT}\n", "--layout", "sentences").splitlines() == expected([f"{DOG} {WAIT}"])


def test_prose_is_one_document_however_it_is_wrapped(translate):
    dog, wait, red = expected([DOG, WAIT, RED])
    assert translate("cadec", f"We see the\ndog. {WAIT}\n\n{RED}\n", "--layout", "prose") == f"{dog} {wait}\n\n{red}\n"


@pytest.mark.parametrize(
    "save", [lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode("utf-8-sig"))]
)
def test_files_as_people_save_them(translate, save):
    assert translate("cadec", save(f"{DOG}\r\n{RED}\r\n")).splitlines() == expected([DOG, RED])


@pytest.mark.parametrize("content", ["", " \n"])
def test_nothing_to_translate(translate, content):
    assert translate("cadec", content) == content.strip(" ")


def test_clusters_and_documents_from_files(translate, tmp_path):
    translations = kit.translator("cadec_marked").translate(kit.documents(clusters=True))
    flags = ["--docids", kit.RAW / "test.docids", "--clusters", kit.RAW / "test.clusters.jsonl", "-o", tmp_path / "out"]
    assert translate("cadec_marked", (kit.RAW / "test.en").read_bytes(), *flags) == ""
    assert (tmp_path / "out").read_text("utf-8").splitlines() == [text for each in translations for text in each]


def test_a_resolver_finds_the_clusters(translate, trained):
    resolver, _ = trained
    story = ["Anna saw Tom .", "She waved at him ."]
    (translation,) = kit.translator("cadec_marked", resolver=resolver).translate([story])
    assert translate("cadec_marked", "\n".join(story), "--resolver", resolver).splitlines() == translation


def test_refusals_leave_no_output(translate, tmp_path):
    output = tmp_path / "out"
    assert "give --resolver MODEL or --clusters FILE" in translate("marked", RED, "-o", output)
    assert "text.en:3: " in translate("plain", f"{RED}\n\n{'it ' * 2000}\n", "-o", output)
    assert "text.en:1: byte 0xff" in translate("plain", b"It \xff", "-o", output)
    assert not output.exists()


def test_standard_input_and_a_quiet_standard_error():
    result = run("fairseq-coref", "translate", kit.model("cadec"), "--beam", 2, stdin=f"{DOG} {RED}\n")
    assert (result.stdout, result.stderr) == (" ".join(expected([DOG, RED])) + "\n", "")
