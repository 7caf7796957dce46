import re
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_coref import Resolver, Result, export, list_entities
from fairseq_coref.api.confidence import Confidence
from fairseq_coref.api.dialogue import respect_speakers
from fairseq_coref.api.regrouping import regroup
from fairseq_coref.coref.decoding import Evidence
from fairseq_coref.coref.prediction import Options, Prediction
from fairseq_coref.documents import Document, Entity, Mention

LONG = {"window_words": 1}
LATER = "and so on " * 40


def predicted(marked, speakers=None, language="en"):
    """`[words]1` is a mention of chain 1, linked to the one before it; `[words]1@0.6` gives that link's probability."""
    words, chains, links = [], defaultdict(list), {}
    for inside, chain, share, plain in re.findall(r"\[(.*?)\](\d+)(?:@([\d.]+))?|(\S+)", marked):
        first = len(words)
        words += (inside or plain).split()
        if inside:
            mention = Mention.span(first, len(words) - 1)
            links[mention] = dict.fromkeys(chains[chain][-1:], float(share or 0.95))
            chains[chain].append(mention)
    document = Document("", words, [0], [Entity(chain) for chain in chains.values()], speakers, language=language)
    return Prediction(document, Evidence(links, dict.fromkeys(links, 3.0), {}), {})


def regrouped(marked, speakers=None, **options):
    options = Options(**options)
    prediction = regroup(respect_speakers(predicted(marked, speakers), options), options)
    return Result(prediction.document, *Confidence({}, Path())(prediction))


def test_two_pronouns_are_no_mention():
    result = regrouped("I told [Ana]1 that . I told [her I]1 would ask [her]1 , and [she herself]1 came .")
    assert [each.text for each in result.mentions] == ["Ana", "her", "she herself"]


def test_the_main_mention_is_the_name_nearest_to_the_pronouns():
    (entity,) = regrouped("[Ana]1 came . We ate all day . [Ana]1 left , and [she]1 took [her]1 hat .").entities
    assert entity.main == entity.mentions[1]


def test_a_name_beside_a_description_names_the_entity():
    result = regrouped("[World No. 1 Novak Djokovic]1 won . [The Serb]1 left , and [he]1 slept .")
    assert [(row.name, row.other_names) for row in list_entities(result)] == [("Novak Djokovic", {"The Serb": 1})]
    result = regrouped("[General Motors Company]1 grew . [It]1 hired . [My]2 son knows that [I]2 work .")
    assert [row.name for row in list_entities(result)] == ["General Motors Company", "I"]


@pytest.mark.parametrize(
    ("first", "second", "is_one"),
    [
        ("Mr. Bennet", "Mr. Bennet", True),
        ("Mr. Bennet", "MR . BENNET 's", True),
        ("Mr. Bennet", "Bennet", True),
        ("Mr. Darcy", "Fitzwilliam Darcy", True),
        ("Fitzwilliam", "Fitzwilliam Darcy", True),
        ("Sergeant Bibot", "Mr. Bibot", True),
        ("Mr. Bennet", "Mr. Collins", False),
        ("Mr. Lucas", "Sir Lucas", False),
        ("John Lucas", "William Lucas", False),
        ("John Smith", "John Smith Jr.", False),
        ("George H. W. Bush", "George W. Bush", False),
        ("John Smith , Sr.", "John Smith , Jr.", False),
    ],
)
def test_names_join_entities(first, second, is_one):
    result = regrouped(f"so [{first}]1 said [he]1 came , {LATER} [{second}]2 said [he]2 left")
    assert result.clusters == ([[first, "he", second, "he"]] if is_one else [[first, "he"], [second, "he"]])


@pytest.mark.parametrize(
    "text",
    [
        "so [Henry Ford]1 said [he]1 founded [Ford]2 , and [Ford]2 grew",
        "so [Sarah Miller]1 said [she]1 saw [Dr. Miller]2 , and [Dr. Miller]2 helped",
        "so [Tom Reed]1 fled , [Mrs. Reed]2 said [she]2 wept , and [Reed]1 hid",
        "so [John Adams]1 said [he]1 left , and [John Quincy Adams]2 said [he]2 came",
    ],
)
def test_names_that_the_network_tells_apart_in_a_passage_stay_apart(text):
    assert regrouped(text).document.entities == predicted(text).document.entities


@pytest.mark.parametrize(
    "text",
    [
        "we looked at [Peter]1 , and [he]1 was pale . we shouted at [Peter]1 , and [he]1 left",
        "so [Duke Energy]1 said [it]1 would cut [its]1 prices",
    ],
)
def test_sure_pronouns_outweigh_a_preposition_and_a_title(text):
    assert regrouped(text).document.entities == predicted(text).document.entities


def test_a_nouns_capital_after_a_colon_makes_no_name():
    (entity,) = regrouped("Subject : [Contract]1 . please sign [the contract]1 , as [it]1 is late").entities
    assert entity.main.text == "the contract"
    (entity,) = regrouped("I asked [Mom]1 , as [my mom]1 knows").entities
    assert entity.main.text == "Mom"


def test_a_spoken_pronoun_is_no_main_mention():
    (entity,) = regrouped("get [the cans]1 , grab ['em]1 and crush ['em]1").entities
    assert entity.main.text == "the cans"


def test_a_speakers_row_has_the_fuller_name():
    result = regrouped("thank [you]1 , [Ben]1 . [I]2 did [my]2 best", ["Ana"] * 5 + ["Ben Carter"] * 4)
    assert [(row.name, row.other_names) for row in list_entities(result)] == [("Ben Carter", {"Ben": 1})]


def test_he_or_she_is_one_person():
    text = "[each student]1 brings [his]1 or [her]1 pen , and [he]1 / [she]1 may go"
    assert regrouped(text).clusters == [["each student", "his", "her", "he", "she"]]


def test_a_place_is_not_the_person_that_it_is_named_after():
    text = "so [George Washington]1 led [his]1 army , and [Washington]2 grew , so [the city]2 is big"
    assert regrouped(text).clusters == [["George Washington", "his"], ["Washington", "the city"]]


def test_a_speaker_is_not_the_namesake_that_they_speak_of():
    text = "[I]1 met [Tom]2 , and [he]2 is [my]1 boss"
    assert regrouped(text, ["Tom"] * 9).clusters == [["I", "my"], ["Tom", "he"]]


def test_a_bare_surname_goes_by_its_pronouns():
    text = f"so [Mr. Bingley]1 hid [his]1 hat , [Miss Bingley]2 hid [hers]2 , {LATER} [Bingley]3 hid [his]3 cane"
    assert regrouped(text).clusters == [["Mr. Bingley", "his", "Bingley", "his"], ["Miss Bingley", "hers"]]


@pytest.mark.parametrize(
    "text",
    [
        f"so [Jane Bennet]1 and [her]1 cat , [Mary Bennet]2 and [her]2 dog , {LATER} [Bennet]3 and [her]3 hen",
        f"so [Mr. Bennet]1 and [his]1 cat , [Mary Bennet]2 and [her]2 dog , {LATER} [Miss Bennet]3 and [her]3 hen",
        "so [Alex]1 said [he]1 hid [his]1 hat , and [Alex]2 said [she]2 hid [hers]2",
        f"so [Lucas]1 said [he]1 came , {LATER} [Lucas Lodge]2 is [a house]2",
        "[Rain]1 fell , and [it]1 stopped . [Rain]2 fell , and [it]2 was cold rain",
    ],
)
def test_a_name_that_may_be_anothers_joins_nothing(text):
    assert regrouped(text).document.entities == predicted(text).document.entities


@pytest.mark.parametrize(
    ("text", "clusters"),
    [
        (
            "[Mr. Bennet]1 and [my dear]1 and [you]1@0.6 and [Mrs. Bennet]1",
            [["Mr. Bennet", "my dear"], ["you", "Mrs. Bennet"]],
        ),
        (
            "[Mr. Darcy]1 said [he]1 knew [him]1@0.7 , [Mr. Bingley]1",
            [["Mr. Darcy", "he"], ["him", "Mr. Bingley"]],
        ),
        ("[Maria]1 called . [I]1 owe [her]1 money , and [she]1 knows", [["Maria", "her", "she"]]),
        ("[a cook]1 and [he]1 and [the cook]1@0.5 and [she]1", [["a cook", "he"], ["the cook", "she"]]),
        ("[my sister]1 and [I]1 and [he]1@0.6 and [his]1", [["my sister", "I"], ["he", "his"]]),
        (
            "at [Netherfield]1 , [he]1@0.6 hid [his]1 hat in [Netherfield]1@0.7",
            [["Netherfield", "Netherfield"], ["he", "his"]],
        ),
    ],
)
def test_a_chain_that_clashes_is_cut_at_its_weakest_link(text, clusters):
    assert regrouped(text).clusters == clusters


def test_one_link_joins_two_rare_names_but_not_two_common_ones():
    def count(times, other):
        text = "so " + "[Elizabeth]1 and [she]1 , " * times + f"[{other}]1 and [she]1 , " * times
        return len(regrouped(text).entities)

    assert (count(1, "Jane"), count(5, "Jane"), count(5, "Lizzy")) == (1, 2, 1)


def test_in_a_long_text_a_known_name_is_found_wherever_it_stands():
    text = "so [Jane]1 said [she]1 saw Jane Eyre and the Jane doll , and Jane left"
    assert regrouped(text).clusters == regrouped(text, given_mentions=True, **LONG).clusters == [["Jane", "she"]]
    assert regrouped(text, **LONG).word_clusters == [[(1, 1), (3, 3), (13, 13)]]


def test_scores_hold_over_any_distance_and_keep_the_networks_doubt():
    scenes = " ".join(f"so [Mr. Bennet]{number} said [he]{number}@0.6 came ." for number in range(300))
    (entity,) = regrouped(scenes, **LONG).entities
    name, pronoun = entity.mentions[-2:]
    assert 0.9 < name.score < 1
    assert pronoun.score == pytest.approx(0.6 * name.score, abs=0.01)


def test_a_speaker_is_whom_others_call_by_that_name():
    text = "thanks , [Tom]1 , [you]1 helped . [I]2 did [my]2 best"
    assert regrouped(text, ["Ana"] * 7 + ["TOM_HILL"] * 4).clusters == [["Tom", "you", "I", "my"]]
    assert regrouped(text, ["Ana"] * 7 + ["Host"] * 4).clusters == [["Tom", "you"], ["I", "my"]]


def test_two_speakers_of_one_name_stay_two():
    text = "so [Tom]1 , [I]1 did [my]1 best . so [Tom]2 , [I]2 did [my]2 best"
    result = regrouped(text, ["Tom 1"] * 8 + ["Tom 2"] * 7)
    assert [cluster.count("I") for cluster in result.clusters] == [1, 1]


def test_another_language_is_left_alone():
    prediction = predicted("da [Anna]1 und [sie]1 , dann [Anna]2 und [sie]2", language="de")
    assert regroup(prediction, Options()) is prediction


FORMS = ["Mr. Lee", "Mrs. Lee", "Ann Lee", "Lee", "Ann", "he", "she", "it", "you", "the", "Mr.", "'s", "the cook"]


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sampled_from(FORMS), st.integers(0, 2), st.integers(1, 9)), max_size=14), st.booleans())
def test_whatever_is_linked_no_mention_is_lost_and_nothing_clashes(mentions, is_long):
    text = " , ".join(f"[{form}]{chain}@0.{share}" for form, chain, share in mentions)
    result = regrouped(text, given_mentions=True, **LONG if is_long else {})
    assert [mention.text for mention in result.mentions] == [form for form, _, _ in mentions]
    assert all(0 <= mention.score <= 1 for mention in result.mentions)
    for cluster in map(set, result.clusters):
        assert sum(bool(cluster & forms) for forms in [{"Mr. Lee", "he"}, {"Mrs. Lee", "she"}, {"it"}]) <= 1
    assert sum("Mr. Lee" in cluster for cluster in result.clusters) <= 1


def test_it_is_off_for_a_trained_model_unless_asked_for_or_stored(trained, tmp_path):
    def count(model, **options):
        text = "Then Mr. Lee saw Mrs. Lee. Then Mr. Lee left."
        mentions = [found.span() for found in re.finditer(r"Mrs?\. Lee", text)]
        return len(Resolver.load(model)(text, mentions=mentions, link_bias=100, language="en", **options).entities)

    assert (count(trained[0]), count(trained[0], regroup=True)) == (1, 2)
    export(trained[0], tmp_path / "model")
    config = tmp_path / "model" / "config.json"
    config.write_text(config.read_text().replace('"regroups": false', '"regroups": true'))
    assert [count(config.parent, **each) for each in ({}, {"regroup": False}, {"link_windows": False})] == [2, 1, 1]
