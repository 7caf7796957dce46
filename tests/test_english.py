"""The ready model itself, on its real encoder."""

import pytest
import spacy

from fairseq_coref import Resolver, make_document
from fairseq_coref.augment.passage import Passage
from fairseq_coref.augment.resolution import Resolving, resolve_windows
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.pretrained.names import READY_MODELS
from tests.launch import ROOT, USER_DIR, run

TEXT = "Maria bought a bicycle from Tom. She rode it to the lake, and he followed her in his car."
CLUSTERS = [["Maria", "She", "her"], ["a bicycle", "it"], ["Tom", "he", "his"]]


@pytest.fixture(scope="module")
def resolver():
    return Resolver.load()


def test_it_fits_in_25_megabytes():
    assert 20e6 < sum(file.stat().st_size for file in (READY_MODELS / "en").iterdir()) <= 25e6


def test_the_readme_shows_its_clusters(resolver):
    assert resolver(TEXT).clusters == CLUSTERS
    assert str(CLUSTERS) in (ROOT / "README.md").read_text(encoding="utf-8")


def test_spacy_needs_no_config():
    nlp = spacy.blank("en")
    nlp.add_pipe("fairseq_coref")
    assert nlp(TEXT)._.coref.clusters == CLUSTERS


def test_footnotes_hide_no_mention(resolver):
    result = resolver("The award went to Ida Lund.[1] She grew up in Bergen.[2] Readers loved her.[3]")
    assert result.clusters == [["Ida Lund", "She", "her"]]
    assert all(mention.score > 0.8 for mention in result.mentions)


def test_two_speakers_are_two_entities(resolver):
    assert resolver(turns=[("Ana", "I like tea."), ("Tom", "I like coffee.")]).clusters == []


def test_the_it_of_the_weather_has_no_antecedent(resolver):
    lamp, weather = (
        resolver(text).pronouns[-1].antecedent_probability
        for text in ("I bought a lamp. It is red.", "We stayed in the kitchen. It is raining.")
    )
    assert weather < 0.5 < lamp


def test_a_translator_is_told_no_antecedent_of_the_weather(resolver):
    windows = [Passage(["I bought a lamp.", "It is red."]), Passage(["We stayed in the kitchen.", "It is raining."])]
    lamp, weather = resolve_windows(windows, resolver, "en", Resolving(pronouns=("it",)))
    assert [[lamp.text_of(mention) for mention in cluster] for cluster in lamp.clusters] == [["a lamp", "It"]]
    assert not weather.clusters


def test_it_can_be_fine_tuned(stories, tmp_path):
    flags = (
        "--task coref --arch coref_bert --max-update 1 --max-tokens 20 --disable-validation --no-save-optimizer-state"
    )
    run(
        "fairseq-train",
        stories,
        "--user-dir",
        USER_DIR,
        "--finetune-from-model",
        "en",
        "--save-dir",
        tmp_path,
        *flags.split(),
    )
    tuned = tmp_path / "checkpoint_last.pt"
    assert Checkpoint.read(tuned).facts["started_from"] == "en"
    assert Resolver.load(tuned)(TEXT).clusters == CLUSTERS
    tuned.unlink()  # half a gigabyte


def test_a_name_is_one_entity_across_windows(resolver):
    rain = "The rain fell all day on the fields, and nobody went out. " * 60
    text = f"Mr. Bennet said he would stay. {rain} Mrs. Bennet said she would go. {rain} Nobody asked Mr. Bennet."
    clusters = resolver(text, window_words=400).clusters
    assert ["Mr. Bennet", "he", "Mr. Bennet"] in clusters
    assert ["Mrs. Bennet", "she"] in clusters


@pytest.mark.parametrize(
    "lead, name",
    [
        ("The snow leopard (Panthera uncia) is a species of large cat.[1]", "The snow leopard"),
        ("Nintendo[b] is a Japanese video game company based in Kyoto.", "Nintendo"),
    ],
)
def test_a_bracket_after_a_name_casts_no_doubt_on_it(resolver, lead, name):
    assert resolver(f"{lead} It is known everywhere.").replace_pronouns() == f"{lead} {name} is known everywhere."


def test_different_code_is_different_entities(resolver):
    source = "The `Client` talks to the `Server`. When the `Server` restarts, it drops all data."
    assert (
        resolver(make_document(source, layout="markdown")).replace_pronouns().endswith("the `Server` drops all data.")
    )
