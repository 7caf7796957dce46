"""Pretrained models in `export`, `translate`, `contrapro` and Python."""

import json
import shutil

import pytest
import torch

from fairseq_coref.api.translator import Translator
from fairseq_coref.augment import AnnotationOptions
from fairseq_coref.augment.plain_text import annotate_text
from fairseq_coref.cli import main
from fairseq_coref.errors import InputError
from fairseq_coref.languages.en import ENGLISH
from fairseq_coref.translation.export import export_translator
from tests import pretrained_kit as hub
from tests import translation_kit as kit
from tests.launch import run


def scores(model):
    passages = kit.documents(clusters=True)
    found = Translator.load(model).score_last(passages, [["Sie ist da."]] * 8, [["Sie ist rot.", "Es ist alt."]] * 8)
    return [score for each in found for score in each]


@pytest.mark.parametrize(
    "method, family, unread",
    [
        ("annotated", "t5", None),
        ("concatenated", "marian", "the cluster labels"),
        ("cadec_on_annotated", "t5", "the second pass"),
    ],
)
def test_an_exported_folder_scores_like_its_checkpoint(method, family, unread, tmp_path, caplog):
    export_translator(hub.model(method, family), tmp_path / "out")
    assert scores(tmp_path / "out") == pytest.approx(scores(hub.model(method, family)), rel=1e-5)
    assert not unread or unread in (tmp_path / "out/README.md").read_text("utf-8")
    assert unread in caplog.text if unread else "transformers alone" not in caplog.text
    assert len({path.stat().st_mode for path in (tmp_path / "out").iterdir()}) == 1
    assert '"name": "/' not in (tmp_path / "out/translator.json").read_text("utf-8")


def test_fine_tuning_starts_from_an_exported_folder(tmp_path):
    export_translator(hub.model("annotated"), tmp_path / "out")
    flags = ["--annotate", "--finetune-from-model", tmp_path / "out", *hub.METHODS["untouched"]]
    hub.train("t5", tmp_path / "tuned", *flags)
    assert scores(tmp_path / "tuned/checkpoint_last.pt") == pytest.approx(scores(hub.model("annotated")), rel=1e-5)


def test_transformers_reads_annotated_text_from_an_export_as_we_do(tmp_path):
    """The adapters are merged, and the markers are tokens."""
    assert not main(["export", str(hub.model("annotated")), str(tmp_path / "out")])
    reference, translator = hub.Reference(tmp_path / "out", "t5"), hub.on_torch(hub.model("annotated"))
    windows = [window for passage in kit.documents(clusters=True) for window in passage.windows(3)]
    texts = [(window, annotate_text(window, AnnotationOptions(), ENGLISH)[0]) for window in windows]
    window, text = next((window, text) for window, text in texts if text.count("[END] ") == text.count("[END]") == 1)
    encoder, ours = translator._engine.backend.decoding.models[0].encoder, []
    with encoder.register_forward_hook(lambda _, __, encoding: ours.append(encoding.states)):
        translator.score_last([window], None, [["Sie ist rot."]])
    (theirs,) = reference.model.encoder(**reference.tokenizer(hub.PREFIX + text, return_tensors="pt")).values()
    assert encoder.additions.markers.any()
    torch.testing.assert_close(ours[0], theirs, atol=1e-4, rtol=1e-4)
    markers = reference.tokenizer.convert_tokens_to_ids(["[START]", "[SPLIT]", "[SEPERATOR]", "[END]"])
    assert reference.model.generation_config.suppress_tokens == markers
    assert f"put `{hub.PREFIX.strip()}` before" in (tmp_path / "out/README.md").read_text("utf-8")


@pytest.mark.parametrize("family", ["flan_t5", "nllb"])
def test_an_export_of_an_untouched_model_is_that_model(family, tmp_path):
    export_translator(hub.folder(family), tmp_path / "out")
    original, exported = (hub.Reference(folder, family) for folder in (hub.folder(family), tmp_path / "out"))
    assert exported.log_probs("It is red.", "Er ist rot.") == original.log_probs("It is red.", "Er ist rot.")
    assert exported.model.generation_config.forced_bos_token_id == (original.tag or None)


def test_a_damaged_or_newer_export_is_refused(tmp_path):
    folder = tmp_path / "out"
    export_translator(hub.folder("t5"), folder)
    for content, message in (('{"version": 99}', "has format 99"), ("{", "damaged")):
        (folder / "translator.json").write_text(content)
        with pytest.raises(InputError, match=message):
            Translator.load(folder)


def test_a_model_of_fairseqs_own_is_not_exported(tmp_path):
    with pytest.raises(InputError, match="transformers cannot run"):
        export_translator(kit.model("plain"), tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_text_is_translated_in_one_call_and_keeps_its_paragraphs():
    translator = Translator.load(hub.folder("marian"), beam=1)
    ((first, second, third),) = translator.translate([["I see a lamp.", "It is red.", "He is here."]])
    text = "\ufeffI see a\r\nlamp.  It is red.\r\n \r\n\r\nHe is here.\r\n"
    assert translator(text) == f"{first}  {second}\r\n \r\n\r\n{third}\r\n"
    assert translator(["", " \n", "It is red."]) == ["", " \n", second]
    with pytest.raises(TypeError, match="expected a text as a string"):
        translator([["It is red."]])


def test_the_commands_take_a_hugging_face_folder(tmp_path, capsys):
    folder = hub.folder("mbart")
    (tmp_path / "in.txt").write_text("It is red.\n")
    assert not main(["translate", str(folder), str(tmp_path / "in.txt"), "--languages", "en", "fr"])
    assert capsys.readouterr().out == Translator.load(folder, languages=("en", "fr"))("It is red.\n")
    assert Translator.load(folder, languages=["en", "fr"]).languages == ("en", "fr")
    assert Translator.load(folder, languages=("en", "fr"))("It is red.") != Translator.load(folder)("It is red.")
    reference = kit.RAW / "test.contrastive.jsonl"
    assert not main(["contrapro", "--reference", str(reference), "--checkpoint", str(folder), "--json"])
    assert json.loads(capsys.readouterr().out)["total"] == len(reference.read_text("utf-8").splitlines())


def test_fairseq_interactive_translates_lines_of_different_lengths_together():
    lines, model = ["It is red.", "She sees the lamp and it is old."], hub.model("untouched", "marian")
    flags = ["--path", model, "--beam", 1, "--min-len", 0, "--max-len-b", 6, "--buffer-size", 2, "--batch-size", 2]
    result = run("fairseq-interactive", hub.data("marian"), *kit.TASK, *flags, stdin="\n".join(lines))
    reference = hub.Reference(hub.folder("marian"), "marian")
    assert list(kit.lines(result, "D").values()) == [reference.greedy(line, 6) for line in lines]


def test_what_is_no_translator_is_refused_in_one_line(tmp_path, tiny_encoder):
    with pytest.raises(InputError, match="cannot load this folder"):
        Translator.load(tiny_encoder)
    without_weights = shutil.copytree(hub.folder("t5"), tmp_path / "t5", ignore=shutil.ignore_patterns("*.safetensors"))
    with pytest.raises(InputError, match="cannot load this folder"):
        Translator.load(without_weights)
    with pytest.raises(InputError, match="translates en to de, not en to fr"):
        Translator.load(hub.model("annotated"), languages=("en", "fr"))


def test_marian_translates_and_exports_its_own_languages(tmp_path):
    folder = shutil.copytree(hub.folder("marian"), tmp_path / "marian")
    settings = json.loads((folder / "tokenizer_config.json").read_text("utf-8"))
    (folder / "tokenizer_config.json").write_text(json.dumps(settings | {"source_lang": "en", "target_lang": "nl"}))
    export_translator(folder, tmp_path / "out")
    assert Translator.load(tmp_path / "out").languages == ("en", "nl")
    assert 'language: ["en", "nl"]' in (tmp_path / "out/README.md").read_text("utf-8")
    with pytest.raises(InputError, match="translates en to nl, not fr to nl"):
        Translator.load(folder, languages=("fr", "nl"))
    for file in folder.glob("*vocab.json"):  # without tags for other targets, it has only its own
        file.write_text(file.read_text("utf-8").replace(">>", "<<"), "utf-8")
    with pytest.raises(InputError, match="translates en to nl, not en to de"):
        Translator.load(folder, languages=("en", "de"))


def test_only_prepare_advises_a_prefix(tmp_path, capsys):
    (tmp_path / "c.en").write_text("It is red.\n")
    (tmp_path / "c.es").write_text("Es rojo.\n")
    model = str(hub.folder("t5"))
    assert main(["translate", model, str(tmp_path / "c.en"), "--languages", "en", "es"])
    assert capsys.readouterr().err.endswith("translates en-de, but not en-es\n")
    flags = ["-s", "en", "-t", "es", "--train", str(tmp_path / "c"), "--pretrained-model", model]
    assert main(["prepare", str(tmp_path / "out"), *flags])
    assert "give a --prefix" in capsys.readouterr().err


def test_a_translation_that_does_not_end_is_marked_and_its_line_named(tmp_path, capsys, caplog):
    (tmp_path / "in.txt").write_text("\nIt is red.\n")
    assert not main(["translate", str(hub.folder("t5")), str(tmp_path / "in.txt"), "--beam", "1"])
    assert capsys.readouterr().out.endswith(" […]\n")
    assert "in.txt:2: the model did not end its translation" in caplog.text


def test_t5s_output_layers_stay_in_fp32():
    (model,) = hub.on_torch(hub.folder("flan_t5"))._engine.backend.decoding.models
    for name, weight in model.named_parameters():
        weight.data *= 1e5 if ".wo." in name else 1  # beyond fp16
    wide = {name for name, weight in model.half().named_parameters() if weight.dtype == torch.float32}
    assert wide == {name for name, _ in model.named_parameters() if ".wo." in name} != set()
    assert model(torch.tensor([[5, 6, 1]]), torch.tensor([[1, 7]]))[0].isfinite().all()


def test_no_layer_is_dropped_in_training():
    (model,) = hub.on_torch(hub.folder("nllb"))._engine.backend.decoding.models
    torch.manual_seed(1)
    for _ in range(5):
        model.train().zero_grad()
        model(torch.tensor([[5, 6, 2]]), torch.tensor([[2, 7]]))[0].sum().backward()
        assert all(weight.grad is not None for name, weight in model.named_parameters() if ".layers." in name)
