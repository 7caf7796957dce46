import pytest

from fairseq_coref import InputError
from tests.annotated import annotated


@pytest.mark.parametrize(
    "first, marked, replaced",
    [
        ("[Anna]1 kam.", "[Sie]1 sah [ihren]1 Hund.", "Anna sah Annas Hund."),
        ("[Hans]1 kam.", "Mit [seinem]1 alten Hund.", "Mit Hans' altem Hund."),
        ("[Hans]1 kam.", "[Sein]1 alter Hund bellt.", "Hans' alter Hund bellt."),
        ("[Anna]1 kam.", "Ich helfe [ihr]1. [Ihr]1 altes Haus brennt.", "Ich helfe Anna. Annas altes Haus brennt."),
        ("[Anna]1 kam.", "Er gab [ihr]1 Blumen, dankte [ihr]1 mit Wein.", "Er gab Anna Blumen, dankte Anna mit Wein."),
        ("[Anna]1 kam.", "Haben [Sie]1 [Ihren]1 Hut?", "Haben Sie Ihren Hut?"),
        ("[Annas]1 Hund sah [Anna]1.", "[Sie]1 lief.", "Anna lief."),
        ("[Ein alter Mann]1 kam.", "[Er]1 lief. Ich sah [ihn]1.", "Der alte Mann lief. Ich sah den alten Mann."),
        ("Ich sah [einen Mann]1.", "Ich half [ihm]1.", "Ich half dem Mann."),
        ("Ich half [der alten Frau]1.", "Da lief [sie]1.", "Da lief die alte Frau."),
        ("[Die Kinder]1 kamen.", "Ich half [ihnen]1.", "Ich half den Kindern."),
        ("[Die alten Männer]1 kamen.", "[Sie]1 liefen.", "Die alten Männer liefen."),
        ("[Das Mädchen]1 kam.", "[Sie]1 lief.", "Das Mädchen lief."),
        ("[Der Junge]1 kam.", "Ich sah [ihn]1.", "Ich sah den Jungen."),
        ("Das ist der Hut [des Mannes]1.", "[Er]1 lief.", "Der Mann lief."),
        ("[Der Mann]1 kam.", "Mit [seinem]1 alten Hund.", "Mit dem alten Hund des Mannes."),
        ("[Der Lehrer]1 kam.", "[Sein]1 Hund bellt.", "Des Lehrers Hund bellt."),
        ("[Die Frau]1 kam.", "[Ihre]1 Katze schlief.", "Die Katze der Frau schlief."),
        ("[Mein kleiner Bruder]1 kam.", "Ich sah [ihn]1.", "Ich sah meinen kleinen Bruder."),
        ("Ich sah [diesen alten Mann]1.", "[Er]1 lief.", "Dieser alte Mann lief."),
        ("[Der Mann, der lachte,]1 kam.", "[Er]1 lief.", "Der Mann lief."),
        ("[Tom]1 kam.", "[[Sein]1 alter Hund]2 lief zu [ihm]2.", "Toms alter Hund lief zu Toms altem Hund."),
        ("[Mariens]1 Hut sah [Marie]1.", "[Sie]1 lief.", "Marie lief."),
        ("Ich half [eurem Sohn]1.", "[Er]1 lief.", "Euer Sohn lief."),
        ("Ich half [den Kindern]1. [Die Kinder]1 kamen.", "[Sie]1 liefen.", "Die Kinder liefen."),
        ("[Anna und Tom]1 kamen.", "[Ihr]1 habt recht.", "Ihr habt recht."),
        ("[Er selbst]1 kam.", "[Er]1 lief.", "Er lief."),
        ("[Tom]1 kam.", "Der Hut ist [seiner]1.", "Der Hut ist seiner."),
    ],
)
def test_german_pronouns(first, marked, replaced):
    result = annotated(f"{first} {marked}")
    assert result.replace_pronouns() == f"{annotated(first).text} {replaced}"


@pytest.mark.parametrize(
    "marked, replaced",
    [
        ("[Marie]1 est là. [Elle]1 aime [son]1 chien.", "Marie est là. Marie aime son chien."),
        ("[Le chien]1 est dans le parc. [Il]1 dort.", "Le chien est dans le parc. Le chien dort."),
        ("[Анна]1 пришла, и [она]1 села.", "Анна пришла, и Анна села."),
        ("[孩子们]1来了。[他们]1很高兴。", "孩子们来了。孩子们很高兴。"),
    ],
)
def test_other_languages_replace_their_free_pronouns_unchanged(marked, replaced):
    assert annotated(marked).replace_pronouns() == replaced


def test_an_unknown_language_takes_the_users_templates(caplog):
    result = annotated("[Liisa]1 tuli. [Hän]1 söi [hänen]1 omenansa.", language="fi")
    assert result.replace_pronouns() == result.text
    assert "no pronouns are known for the language 'fi'" in caplog.text
    assert result.replace_pronouns({"hän": "{}", "hänen": "{}n"}) == "Liisa tuli. Liisa söi Liisan omenansa."
    with pytest.raises(InputError, match="template"):
        result.replace_pronouns(["hän"])


@pytest.mark.parametrize(
    "language, first, marked, replaced",
    [
        ("fr", "[Le chat]1 dort.", "Je crois qu'[il]1 rêve.", "Je crois que le chat rêve."),
        ("fr", "[Anne]1 dort.", "Je crois qu'[elle]1 rêve.", "Je crois qu'Anne rêve."),
        ("fr", "[Un chat]1 dort.", "S'[il]1 rêve, tant mieux.", "Si ce chat rêve, tant mieux."),
        (
            "fr",
            "[Les chats]1 dorment.",
            "Je pense à [eux]1 et parle d'[eux]1.",
            "Je pense aux chats et parle des chats.",
        ),
        ("fr", "[Le chat]1 dort.", "Rêve-t-[il]1 ?", None),
        ("fr", "[Le chat]1 dort.", "[Elle]1 rêve.", None),
        ("fr", "[Son chat]1 dort.", "[Il]1 rêve.", None),
        ("fr", "[Aucun chat]1 ne dort.", "[Il]1 rêve.", None),
        ("es", "[El perro]1 ladra.", "Pienso en [él]1.", "Pienso en el perro."),
        ("es", "[El perro]1 ladra.", "Hablo de [él]1.", "Hablo del perro."),
        ("es", "[Los perros]1 ladran.", "Pienso en [él]1.", None),
        ("it", "[Il cane]1 abbaia.", "Parlo di [lui]1 con [lui]1.", "Parlo di lui con il cane."),
        ("es", "Hablé del [alcalde]1.", "[Él]1 no vino.", "El alcalde no vino."),
        ("es", "Hablé [del alcalde]1.", "[Él]1 no vino.", "El alcalde no vino."),
        ("it", "Ho scritto [alla maestra]1.", "[Lei]1 ha risposto.", "La maestra ha risposto."),
        ("pt", "Falei do [médico]1.", "[Ele]1 saiu.", "O médico saiu."),
        ("de", "Ich war beim [Arzt]1.", "[Er]1 lief.", "Der Arzt lief."),
        ("de", "Ich ging [zur Ärztin]1.", "[Sie]1 lief.", "Die Ärztin lief."),
        ("de", "Ich kenne [Herrn Schmidt]1.", "[Er]1 lief.", "Herr Schmidt lief."),
        ("de", "[Herr Schmidt]1 kam.", "Ich half [ihm]1.", "Ich half Herrn Schmidt."),
        ("de", "[Annas]1 Bruder kam.", "[Sie]1 lief.", None),
        ("de", "Ich half [den Kindern]1.", "[Sie]1 liefen.", None),
        ("de", "Ich half [den Eltern]1.", "[Sie]1 liefen.", "Die Eltern liefen."),
        ("ru", "[Ивана]1 вызвали.", "[Он]1 сел.", None),
        ("ru", "[Петру]1 было холодно.", "[Он]1 сел.", None),
        ("ru", "[Старый врач]1 пришёл.", "[Он]1 сел.", "Старый врач сел."),
        ("pl", "[Piotrowi]1 było zimno.", "[On]1 wyszedł.", None),
        ("pl", "[Piotr]1 wstał.", "[On]1 wyszedł.", "Piotr wyszedł."),
        ("cs", "[Janě]1 byla zima.", "[Ona]1 odešla.", None),
        ("ru", "Я вижу [Анну]1.", "[Она]1 села.", None),
        ("de", "[Die Frau]1 kam.", "[Er]1 lief.", None),
        ("de", "[Die Frau]1 kam.", "Ich half [ihnen]1.", None),
        ("de", "[Niemand]1 kam.", "[Er]1 lief.", None),
        ("de", "Die Preise [stiegen]1.", "[Es]1 überraschte uns.", None),
        ("de", "„[Mein Bruder]1 kam“, sagte Anna.", "[Er]1 lief.", None),
    ],
)
def test_the_name_agrees_and_joins_the_word_before_it(language, first, marked, replaced):
    expected = f"{annotated(first).text} {replaced or annotated(marked).text}"
    assert annotated(f"{first} {marked}", language).replace_pronouns() == expected
