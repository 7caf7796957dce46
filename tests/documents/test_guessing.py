import pytest

from fairseq_coref.documents.cutting.guessing import guess_language


@pytest.mark.parametrize(
    "text, language",
    [
        ("Vivo en Madrid. Mi jefe es malo.", "es"),
        ("Juan se fue de la casa. No quiere que Ana se entere de nada.", "es"),
        ("Il ne sait pas que la mère de Paul dort.", "fr"),
        ("Maria ha visto la casa di Luca.", "it"),
        ("Petr se vrátil na nádraží.", "cs"),
        ("Charles de Gaulle visited La Paz.", "en"),
        ("no no no no way", "en"),
    ],
)
def test_words_that_languages_share_count_a_little(text, language):
    assert guess_language(text) == language
