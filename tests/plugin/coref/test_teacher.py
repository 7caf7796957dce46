"""`--teacher`: a student learns from plain text what a resolver makes of it."""

import shutil
from dataclasses import replace

import pytest
import torch

from fairseq_coref import Resolver, export
from fairseq_coref.coref.antecedents import Links
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.training import imitation
from fairseq_coref.coref.training.corpus import Corpus
from fairseq_coref.coref.training.teacher import Teacher, lesson_of
from fairseq_coref.errors import FormatError, InputError
from tests.encoders import clusters_of, document, story
from tests.training import changed, train, weights

CPU = torch.device("cpu")
TEXTS = [story(seed, scenes=1 + seed % 3).with_entities([]) for seed in range(40, 52)]


@pytest.fixture
def texts(stories, tmp_path):
    (tmp_path / "data" / "train").mkdir(parents=True)
    for number, text in enumerate(TEXTS):
        (tmp_path / "data" / "train" / f"{number}.txt").write_text(" ".join(text.words))
    shutil.copy(stories / "dev.jsonl.gz", tmp_path / "data")
    return tmp_path / "data"


def test_a_student_learns_from_raw_text_and_resumes_exactly(trained, texts, tiny_encoder, tmp_path):
    flags = f"--teacher {trained[0]} --link-dim 24 --encoder-layers 1 --mark-capitals --lr 1e-2"
    flags += " --encoder-lr 3e-3 --dropout 0 --total-num-update 110 --validate-interval 6 --save-interval 6 --max-epoch"
    own, teachers = (
        max(float(log["valid_conll_f1"]) for log in run.logs("valid"))
        for run in (train(texts, tiny_encoder, tmp_path / "whole", f"{flags} 12"), trained[1])
    )
    assert own > teachers - 10 > 50
    for epochs in (6, 12):
        train(texts, tiny_encoder, tmp_path / "parts", f"{flags} {epochs}")
    assert not changed(weights(tmp_path / "whole"), weights(tmp_path / "parts"))
    assert not any(".layer.1." in name for name in weights(tmp_path / "whole"))
    export(tmp_path / "whole" / "checkpoint_best.pt", tmp_path / "small", trained_only=True)
    assert Resolver.load(tmp_path / "small", encoder=tiny_encoder)(story(3)).clusters


def test_capitals_are_learned_beside_adapters(stories, tiny_encoder, tmp_path):
    train(stories, tiny_encoder, tmp_path, "--lora-rank 2 --mark-capitals --max-update 2 --disable-validation")
    (types,) = (weight for name, weight in weights(tmp_path).items() if "token_type_embeddings" in name)
    assert not torch.equal(*types)


def test_a_lesson_has_the_entities_of_the_teacher_and_is_kept(trained, tmp_path):
    teacher, corpus = Teacher(str(trained[0]), tmp_path / "lessons", CPU), Corpus("texts", TEXTS)
    expected = list(map(clusters_of, Resolver.load(trained[0]).resolve(TEXTS)))
    assert all(expected) and list(map(clusters_of, teacher.teach(corpus).documents)) == expected
    (kept,) = (tmp_path / "lessons").iterdir()
    kept.write_bytes(kept.read_bytes()[:100])
    with pytest.raises(FormatError, match="is damaged; delete it"):
        teacher.teach(corpus)
    with pytest.raises(InputError, match="texts: book has 30001 words"):
        teacher.teach(replace(corpus, documents=[document([["a"] * 30_001], name="book")]))


def test_a_network_has_nothing_to_learn_from_itself(trained):
    network, featurizer = Checkpoint.read(trained[0]).restore()
    with torch.no_grad():
        ranking = network.eval()(collate(list(map(featurizer, TEXTS)), featurizer))
    antecedents, is_real, scores = ranking.links  # made unsure, with no more choices than a lesson keeps
    ranking = ranking._replace(links=Links(antecedents[:, :4], is_real[:, :4], scores[:, :5] / 10))
    lesson = lesson_of(ranking, 0.0)

    def slopes(shift):
        scores, logits = (each.clone().requires_grad_() for each in (ranking.links.scores, ranking.mention_logits))
        moved = torch.cat([scores[:, :1].detach(), scores[:, 1:] + shift], 1)
        loss = imitation.ranking_loss(ranking._replace(links=ranking.links._replace(scores=moved)), lesson)
        gradients = torch.autograd.grad(loss + imitation.mention_loss(logits + shift, lesson), (scores, logits))
        return [float(each.abs().mean()) for each in gradients]

    assert all(own < shifted / 10 for own, shifted in zip(slopes(0), slopes(2), strict=True))


def test_what_a_lesson_cannot_teach_is_refused(trained, texts, tiny_encoder, tmp_path):
    result = train(texts, tiny_encoder, tmp_path / "run", f"--teacher {trained[0]} --zeros predict", check=False)
    assert "--teacher takes no" in result.error
