import functools
import math
import re

import pytest
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from fairseq_coref import InputError, Translator
from fairseq_coref.api.preparation import SubwordOptions, prepare
from fairseq_coref.plugin.translation.task import CorefTranslationConfig, CorefTranslationTask
from fairseq_coref.translation.batches import Collater
from fairseq_coref.translation.checkpoints import Checkpoint
from fairseq_coref.translation.dataset import TrainingDataset
from fairseq_coref.translation.examples import ExampleMaker
from fairseq_coref.translation.loading import load_ensemble
from tests import translation_kit as kit
from tests.augment.helpers import write_corpus
from tests.launch import run


@functools.cache
def generated(name, *flags):
    return kit.generate(*flags, path=kit.model(name))


def subword_scores(result):
    return [float(score) for line in kit.lines(result, "P").values() for score in line.split()]


@pytest.mark.parametrize("name", ["plain", "marked", "concatenated", "cadec", "cadec_marked"])
def test_prepared_data_and_raw_text_translate_alike(name):
    result, references = generated(name), kit.documents("de")
    translations = kit.translator(name).translate(kit.documents(clusters=True))
    assert list(kit.lines(result, "D").values()) == [text for document in translations for text in document]
    assert list(kit.lines(result, "T").values()) == [text for document in references for text in document.sentences]
    assert "nrefs:1|case:mixed|eff:no|tok:13a" in result.stdout


@pytest.mark.parametrize("name", ["concatenated", "cadec_marked"])
def test_batch_size_changes_nothing(name):
    alone = generated(name, "--max-tokens", 1)
    assert kit.lines(alone, "H") == kit.lines(generated(name), "H")
    assert subword_scores(alone) == pytest.approx(subword_scores(generated(name)), abs=5e-4)


def test_the_stock_task_finds_the_same_hypotheses():
    flags = ["--max-len-a", 0, "--max-len-b", 40, "--required-batch-size-multiple", 1]
    ours, stock = generated("stock", *flags), generated("stock", *flags, "--task", "translation")
    assert kit.lines(ours, "H") == kit.lines(stock, "H")
    assert subword_scores(ours) == pytest.approx(subword_scores(stock), abs=5e-4)


@pytest.mark.parametrize(
    "flags, cap",
    [("", (2, 200)), ("--max-len-b 200", (0, 200)), ("--max-len-a 0", (0, 200)), ("--max-len-b 5", (0, 5))],
)
def test_the_length_cap_grows_with_the_source_unless_a_flag_sets_it(flags, cap):
    spec, models = load_ensemble([Checkpoint.read(kit.model("plain"))])
    task = CorefTranslationTask(CorefTranslationConfig(), spec)
    arguments = ["data", "--task", "coref_translation", *flags.split()]
    cfg = convert_namespace_to_omegaconf(options.parse_args_and_arch(options.get_generation_parser(), arguments))
    generator = task.build_generator(models, cfg.generation)
    assert (generator._decoding.search._max_len_a, generator._decoding.search._max_len_b) == cap
    assert (generator._stock.max_len_a, generator._stock.max_len_b) == cap


@pytest.mark.parametrize(
    "command, flags",
    [
        ("fairseq-generate", []),
        ("fairseq-generate", ["--print-alignment"]),
        ("fairseq-interactive", ["--buffer-size", 2, "--batch-size", 2]),
    ],
)
def test_fairseqs_commands_name_what_they_may_lose(command, flags, tmp_path):
    lines = ["We wait.", "We wait ☃.", "We wait 10².", "We wait."]
    corpus = write_corpus(tmp_path / "c", en=lines, de=["Wir warten."] * len(lines))
    prepare(tmp_path / "data", "en", "de", {"test": [corpus]}, subwords=SubwordOptions(folder=kit.data()))

    def named(fault, *search):
        arguments = [tmp_path / "data", *kit.TASK, "--path", kit.model("plain"), "--num-workers", 0, *flags, *search]
        log = run(command, *arguments, stdin="\n".join(lines)).stdout
        return sorted(int(number) for number in re.findall(rf"sentence (\d+): .*{fault}", log))

    assert named("(?:may be lost|cut off)", "--beam", 1) == [1, 2]
    assert named("cut off", "--max-len-b", 1) == [0, 1, 2, 3]


def test_a_pair_with_an_empty_side_is_not_trained_on(tmp_path):
    corpus = write_corpus(tmp_path / "c", en=["We wait.", "We laugh.", "Go."], de=["Wir warten.", "", "Geh."])
    folder = prepare(tmp_path / "data", "en", "de", {"train": [corpus]}, subwords=SubwordOptions(folder=kit.data()))
    spec, _ = load_ensemble([Checkpoint.read(kit.model("plain"))])
    dataset = TrainingDataset(
        folder.split("train"),
        ExampleMaker(spec.inputs, spec.vocabulary, spec.languages[0]),
        Collater(spec.inputs, spec.vocabulary),
    )
    assert sorted(dataset.ordered_indices()) == [0, 2]


def test_shards_split_whole_documents():
    shards = [kit.lines(generated("cadec", "--num-shards", 2, "--shard-id", shard), "H") for shard in range(2)]
    assert shards[0] and shards[1] and not shards[0].keys() & shards[1].keys()
    assert shards[0] | shards[1] == kit.lines(generated("cadec"), "H")


def test_an_empty_shard_is_no_error():
    assert kit.lines(generated("cadec", "--num-shards", 50, "--shard-id", 49), "H") == {}


@pytest.mark.parametrize("name", ["concatenated", "cadec_marked"])
def test_an_ensemble_of_twins_is_the_model(name):
    twins = kit.generate(path=f"{kit.model(name)}:{kit.model(name)}")
    assert kit.lines(twins, "H") == kit.lines(generated(name), "H")
    assert subword_scores(twins) == pytest.approx(subword_scores(generated(name)), abs=5e-4)


@pytest.mark.parametrize("name", ["marked", "concatenated", "cadec_marked"])
def test_score_reference_agrees_with_the_translator(name):
    sums = [sum(map(float, line.split())) for line in kit.lines(generated(name, "--score-reference"), "P").values()]
    sources, targets = kit.documents(clusters=True), kit.documents("de")
    passages = [window for document in sources for window in document.windows(3)]
    references = [window.sentences for document in targets for window in document.windows(3)]
    scores = kit.translator(name).score_last(passages, [r[:-1] for r in references], [r[-1:] for r in references])
    assert sums == pytest.approx([-score / math.log(2) for (score,) in scores], abs=5e-3)


def test_reference_context_on_request():
    own, reference = generated("cadec"), generated("cadec", "--target-context", "reference")
    assert kit.lines(own, "P")[0] == kit.lines(reference, "P")[0]
    assert kit.lines(own, "P") != kit.lines(reference, "P")


def test_prefixes_sampling_and_fp16():
    result = generated("cadec_marked", "--prefix-size", 1, "--sampling", "--nbest", 2, "--fp16", "--max-len-a", 0)
    starts = kit.lines(generated("cadec_marked", "--score-reference"), "H")
    assert [text.split()[0] for text in kit.lines(result, "H").values()] == [t.split()[0] for t in starts.values()]


def test_fairseqs_own_subword_and_alignment_flags():
    result = generated("plain", "--post-process", "sentencepiece", "--scoring", "sacrebleu", "--print-alignment")
    assert kit.lines(result, "D") == kit.lines(generated("plain"), "D")
    assert all(kit.lines(result, "A").values())
    assert "BLEU = " in result.stdout


def test_interactive_translates_lines_or_says_what_to_use():
    def interactive(name):
        flags = ["--path", kit.model(name), "--beam", 2, "--lenpen", 0.6]
        return run("fairseq-interactive", kit.data(), *kit.TASK, *flags, stdin="We wait.\n", check=False)

    assert list(kit.lines(interactive("plain"), "D").values()) == next(
        kit.translator("plain").translate([["We wait."]])
    )
    assert "use `fairseq-coref translate" in interactive("cadec").error


@pytest.mark.parametrize(
    "names, flags, message",
    [
        (["plain", "cadec"], [], "the models of an ensemble must be of one kind"),
        (["plain"], ["--annotate"], "--annotate differs from how the model was trained"),
        (["cadec"], ["--print-alignment"], "--print-alignment is not available"),
        (["cadec"], ["--path", "absent.pt"], "absent.pt: no such file"),
        (["cadec"], ["--gen-subset", "absent"], "has no split 'absent'"),
        (["cadec"], ["--num-shards", 2, "--shard-id", 2], "--shard-id must be from 0 to 1"),
    ],
)
def test_refusals(names, flags, message):
    assert message in kit.generate(*flags, path=":".join(str(kit.model(name)) for name in names), check=False).error


def test_a_checkpoint_with_one_flipped_byte_is_refused(tmp_path):
    content = bytearray(kit.model("plain").read_bytes())
    weight = Checkpoint.read(kit.model("plain")).weights["decoder.layers.0.fc1.weight"]
    content[content.index(weight.numpy().tobytes())] ^= 1
    (path := tmp_path / "model.pt").write_bytes(content)
    with pytest.raises(InputError, match=r"model\.pt: the checkpoint is damaged: wrong checksum"):
        Translator.load(path)
    assert "model.pt: the checkpoint is damaged: wrong checksum" in kit.generate(path=path, check=False).error


@pytest.mark.parametrize(
    "settings, name, message",
    [
        ({"subwords": SubwordOptions(vocab_size=60)}, "plain", "other dictionaries than the data's"),
        ({"context": 1}, "cadec", "prepared with a context of 1 sentences, but the model needs 3"),
        ({}, "marked", "'test' has no clusters"),
    ],
)
def test_unsuitable_data(settings, name, message, tmp_path):
    settings = {"subwords": SubwordOptions(folder=kit.data()), **settings}
    for language in ("en", "de"):
        (tmp_path / f"text.{language}").symlink_to(kit.RAW / f"train.{language}")
    prepare(tmp_path / "data", "en", "de", {"train": [tmp_path / "text"], "test": [tmp_path / "text"]}, **settings)
    result = run("fairseq-generate", tmp_path / "data", *kit.TASK, "--path", kit.model(name), check=False)
    assert message in result.error


def test_a_sentence_beyond_the_limit_is_refused_or_skipped_on_request(tmp_path):
    for language, short in (("en", "We wait."), ("de", "Wir warten.")):
        (tmp_path / f"text.{language}").write_text(f"{short}\n{short * 600}\n{short}\n{short}\n")
    prepare(tmp_path / "data", "en", "de", {"test": [tmp_path / "text"]}, subwords=SubwordOptions(folder=kit.data()))
    command = ["fairseq-generate", tmp_path / "data", *kit.TASK, "--path", kit.model("cadec"), "--num-workers", 0]
    assert "sentence 1 has" in run(*command, check=False).error
    assert list(kit.lines(run(*command, "--skip-invalid-size-inputs-valid-test"), "D")) == [0, 2, 3]
