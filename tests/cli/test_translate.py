import gzip
import io
import re

import pytest

from fairseq_coref.api.translator import Translator
from fairseq_coref.cli import main
from tests import translation_kit as kit
from tests.launch import run

DOG, WAIT, RED = "We see the dog.", "We wait.", "It is red."


@pytest.fixture
def translate(tmp_path, capsys):
    def translate(name, content, *flags, file="text.en"):
        path = tmp_path / file
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main(["translate", str(kit.model(name)), str(path), "--beam", "2", *map(str, flags)])
        output, errors = capsys.readouterr()
        return errors.splitlines()[-1] if status else output

    return translate


def expected(*documents):
    return [text for document in kit.translator("cadec").translate(documents) for text in document]


def test_a_line_in_is_a_line_out(translate):
    dog, wait, red, alone = expected([DOG, WAIT, RED], [RED])
    assert translate("cadec", f"\n{DOG} {WAIT}\n{RED}\n\n \n{RED}") == f"\n{dog} {wait}\n{red}\n\n \n{alone}\n"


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
    "file, form",
    [
        ("a.md", "\ufeff# {}\r\n\r\n```\r\ncode\r\n```\r\n\r\n- **{}**\r\n    - {}"),
        ("a.html", "<h1>{}</h1><script>var a</script>\n<ul><li><b>{}</b><li>{}</ul>"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:09,000 --> 00:00:10,000\n- {}\n- <i>{}</i>\n"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000 line:0\n<v Tom>{}\n\n00:09.000 --> 00:10.000\n- {}\n- {}\n"),
        ("a.txt", "  {}\t{}\r\n\t- {}\r\n"),
    ],
)
def test_a_file_keeps_its_form_and_is_one_document(translate, file, form):
    assert translate("cadec", form.format(DOG, WAIT, RED), file=file) == form.format(*expected([DOG, WAIT, RED]))


def test_tags_and_placeholders_get_past_a_model_that_knows_none(translate):
    source = "We see <b>the dog</b> and %s, {name}."
    output = translate("cadec", source, "--layout", "html")
    assert sorted(re.findall(r"<b>[^<]+</b>|%s|\{name\}", output)) == [
        "%s",
        re.search("<b>.*</b>", output)[0],
        "{name}",
    ]
    assert kit.translator("cadec")(source, layout="html") == output


def test_faulty_files_and_document_ids(translate, tmp_path):
    assert "a.srt:2: expected times" in translate("plain", "1\n00:00:01 -> 00:00:02\nWe wait.", file="a.srt")
    (ids := tmp_path / "ids").write_text("a\n")
    assert "text.en:2: has no counterpart" in translate("plain", f"{DOG}\n{RED}\n", "--docids", ids)
    assert "does not go with --layout html" in translate("plain", DOG, "--docids", ids, "--layout", "html")


@pytest.mark.parametrize(
    "save", [lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode("utf-8-sig"))]
)
def test_files_as_people_save_them(translate, save):
    assert translate("cadec", save(f"{DOG}\r\n{RED}\r\n")).splitlines() == expected([DOG, RED])


@pytest.mark.parametrize("content", ["", " \n"])
def test_nothing_to_translate(translate, content):
    assert translate("cadec", content) == content


def test_clusters_and_documents_from_files(translate, tmp_path):
    translations = kit.translator("cadec_marked").translate(kit.documents(clusters=True))
    flags = ["--docids", kit.RAW / "test.docids", "--clusters", kit.RAW / "test.clusters.jsonl", "-o", tmp_path / "out"]
    assert translate("cadec_marked", (kit.RAW / "test.en").read_bytes(), *flags) == ""
    assert (tmp_path / "out").read_text("utf-8").splitlines() == [text for each in translations for text in each]


def test_clusters_are_never_ignored_in_silence(translate, tmp_path, caplog):
    (tmp_path / "clusters.jsonl").write_text(f'{{"text": "{RED}", "clusters": []}}')
    translate("plain", RED, "--clusters", tmp_path / "clusters.jsonl")
    assert "clusters.jsonl is not used" in caplog.text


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
