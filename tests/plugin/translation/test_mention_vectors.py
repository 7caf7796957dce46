"""The resolver's vectors in place of annotation."""

import numpy as np
import pytest
import torch

from fairseq_coref import Resolver, export
from fairseq_coref.api.preparation import SubwordOptions, prepare
from fairseq_coref.api.translator import Translator
from fairseq_coref.augment import Resolving, SubwordMention, Window
from fairseq_coref.errors import InputError
from fairseq_coref.languages.en import ENGLISH
from fairseq_coref.translation.examples import antecedent_vectors
from tests import pretrained_kit as hub
from tests import translation_kit as kit
from tests.launch import run


def test_a_mention_gets_its_nearest_noun_and_the_mean_of_all_before_it():
    places = [(0, 0, 2, "a lamp"), (0, 3, 4, "it"), (1, 1, 2, "it"), (1, 4, 7, "the red thing")]
    cluster = tuple(
        SubwordMention(sentence, start, stop, stop - 1, stop, text) for sentence, start, stop, text in places
    )
    vectors = {mention[:3]: np.full(1, value, np.float16) for mention, value in zip(cluster, (1, 2, 6, 9), strict=True)}
    window = Window((np.arange(8), np.arange(8)), (cluster,), vectors)
    mentions = antecedent_vectors(window, 1, dim=1, language=ENGLISH)
    assert mentions.spans.tolist() == [[1, 2], [6, 7]]
    assert mentions.vectors.tolist() == [[1, 1.5], [1, 3]]
    assert antecedent_vectors(Window(window.sentences), 1, dim=1, language=ENGLISH).vectors.shape == (0, 2)


def test_vectors_start_as_a_no_op_and_reach_the_model_alike_from_data_and_from_text(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("fairseq_coref.augment.linking.LEAST_CHANCE", 0)  # this resolver has never seen an "it"
    (resolver, _), data, subwords = trained, tmp_path / "data", SubwordOptions(pretrained=hub.folder("t5"))
    for suffix in ("en", "de", "docids"):  # without the file of gold clusters
        (tmp_path / f"text.{suffix}").symlink_to(kit.RAW / f"test.{suffix}")
    splits = {name: [tmp_path / "text"] for name in ("train", "valid", "test")}
    resolving = Resolving(pronouns=("it", "she"), vectors=True)
    prepare(data, "en", "de", splits, subwords=subwords, resolver=resolver, resolving=resolving)
    windows = [window for passage in kit.documents() for window in passage.windows(3)]
    references = [[sentence] for passage in kit.documents("de") for sentence in passage.sentences]

    def scores(model):
        options = {"coreference": False} if model == hub.folder("t5") else {"resolver": resolver}
        return [score for (score,) in Translator.load(model, **options).score_last(windows, None, references)]

    flags = ["--mention-vectors", "--lora-rank", 1]
    hub.train(None, tmp_path / "start", *flags, *hub.METHODS["untouched"], folder=data)
    assert scores(tmp_path / "start/checkpoint_last.pt") == pytest.approx(scores(hub.folder("t5")), rel=1e-5)

    hub.train(None, tmp_path, "--mention-vectors", folder=data)
    model = tmp_path / "checkpoint_last.pt"
    generated = run("fairseq-generate", data, *kit.TASK, "--path", model, "--score-reference", "--num-workers", 0)
    from_data = [-np.log(2) * sum(map(float, line.split())) for line in kit.lines(generated, "P").values()]
    assert scores(model) == pytest.approx(from_data, rel=1e-4)

    blind = Translator.load(model, resolver=resolver)
    blind._engine.backend.decoding.models[0].encoder.additions.mentions.data.zero_()
    assert [score for (score,) in blind.score_last(windows, None, references)] != pytest.approx(from_data, rel=1e-4)
    with pytest.raises(InputError, match="resolver"):
        Translator.load(model).translate_last(kit.documents(clusters=True))

    export(resolver, tmp_path / "exported")
    for precision in ("fp16", "bf16", "int8"):
        Translator.load(model, resolver=Resolver.load(tmp_path / "exported", "cpu", precision))
    content, other = torch.load(resolver, weights_only=False), tmp_path / "other.pt"
    for weight in content["model"].values():
        weight += 0.01 * torch.randn_like(weight) if weight.is_floating_point() else 0
    torch.save(content, other)
    with pytest.raises(InputError, match="the given one has another's"):
        Translator.load(model, resolver=other)
    prepare(data, "en", "de", {"test": splits["test"]}, resolver=other)
    assert "has another's" in run("fairseq-generate", data, *kit.TASK, "--path", model, check=False).error
