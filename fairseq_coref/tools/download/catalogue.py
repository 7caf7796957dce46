"""The corpora that can be fetched, each with its credit and licence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fairseq_coref.tools.download import benchmarks, contrapro, contrastive, corpora, craft, ntrex, parallel, tne
from fairseq_coref.tools.download.fetching import Fetcher, Repository


@dataclass(frozen=True)
class PublicCorpus:
    title: str
    cite: str
    licence: str
    contents: str
    home: Repository
    build: Callable[[Fetcher, Path], None]

    @property
    def notice(self) -> str:
        return (
            f"# {self.title}\n\n- Cite: {self.cite}\n- Licence: {self.licence}\n"
            f"- Source: https://github.com/{self.home.name}, commit {self.home.commit}\n\n{self.contents}\n"
        )


_GUM_LICENCE = "annotations CC BY 4.0; texts CC BY, BY-SA or BY-NC-SA by genre, so not for commercial use as a whole"
_GUM_CONTENTS = "The official split, without Reddit, whose texts are not published. LICENSE.txt names the annotators."
_TED_CITE = 'Cettolo, Girardi and Federico (2012), "WIT3: Web Inventory of Transcribed and Translated Talks"'
_TED_LICENCE = "CC BY-NC-ND 3.0; the talks are by TED Conferences LLC, and volunteers translated them"
SOURCES = {
    "gum": PublicCorpus(
        "GUM 11",
        'Zeldes (2017), "The GUM Corpus: Creating Multilayer Resources in the Classroom"',
        _GUM_LICENCE,
        _GUM_CONTENTS,
        corpora.GUM,
        partial(corpora.build_gum, layer="dep"),
    ),
    "ontogum": PublicCorpus(
        "OntoGUM: GUM 11 under the OntoNotes guidelines",
        'Zhu, Pradhan and Zeldes (2021), "OntoGUM: Evaluating Contextualized SOTA Coreference Resolution on 12 More '
        'Genres"',
        _GUM_LICENCE,
        _GUM_CONTENTS,
        corpora.GUM,
        partial(corpora.build_gum, layer="coref/ontogum/conllu"),
    ),
    "litbank": PublicCorpus(
        "LitBank",
        'Bamman, Lewke and Mansoor (2020), "An Annotated Dataset of Coreference in English Literature"',
        "CC BY 4.0, https://creativecommons.org/licenses/by/4.0/",
        f"folds/ has the ten official folds, from {corpora.LITBANK_FOLDS.name}. The files beside it are fold 0.",
        corpora.LITBANK,
        corpora.build_litbank,
    ),
    "gerdracor": PublicCorpus(
        "GerDraCor-Coref 1.5.0",
        'Pagel and Reiter (2020), "GerDraCor-Coref: A Coreference Corpus for Dramatic Texts in German"',
        "CC0, https://creativecommons.org/publicdomain/zero/1.0/",
        "A document is an act. scenes/ has the published scene files, which lack thirteen acts and differ a little in "
        "their words. The corpus has no official split: of every ten plays in alphabetical order, the ninth is dev and "
        "the tenth test. Unmatched brackets are left out.",
        corpora.GERDRACOR,
        corpora.build_gerdracor,
    ),
    "pcc": PublicCorpus(
        "The Potsdam Commentary Corpus 2.2",
        'Bourgonje and Stede (2020), "The Potsdam Commentary Corpus 2.2: Extending Annotations for Shallow Discourse '
        'Parsing"',
        "CC BY-NC-SA 4.0, https://creativecommons.org/licenses/by-nc-sa/4.0/",
        "The coreference layer, with each document named after its file. The corpus has no official split: of every "
        "ten files in order of name, the ninth is dev and the tenth test.",
        corpora.POTSDAM,
        corpora.build_potsdam,
    ),
    "corefud-dev": PublicCorpus(
        "CorefUD's development files of AnCora and RuCor",
        'Nedoluzhko et al. (2022), "CorefUD 1.0: Coreference Meets Universal Dependencies"; Recasens and Martí (2010), '
        '"AnCora-CO"; Toldova et al. (2014), "Evaluating Anaphora and Coreference Resolution for Russian"',
        "AnCora CC BY 4.0; RuCor CC BY-SA 4.0",
        "Two unchanged files, from another project's copy. All of CorefUD is at https://ufal.mff.cuni.cz/corefud.",
        corpora.COREFUD_COPY,
        corpora.build_corefud_dev,
    ),
    "democrat": PublicCorpus(
        "Democrat, 19th to 21st century",
        'Landragin (2016), "Description, modélisation et détection automatique des chaînes de référence (DEMOCRAT)"; '
        "this edition is by Bruno Oberle (Wilkens, Oberle, Landragin and Todirascu 2020)",
        "CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0/",
        "The edition's development and test files, unchanged. Long texts are cut into documents of about 2,000 words.",
        corpora.DEMOCRAT,
        corpora.build_democrat,
    ),
    "tne": PublicCorpus(
        "TNE",
        'Elazar, Basmov, Goldberg and Tsarfaty (2022), "Text-based NP Enrichment"',
        "MIT; the texts are by the contributors to English Wikinews, CC BY 2.5",
        "The official split. Each line has the values HIT_ID, text, nps and coref of one page in data_interface/, "
        'without the preposition links. "it", "its", "his" and "their" are never marked. Test document 569 is in '
        "GUM's dev set.",
        tne.HOME,
        tne.build,
    ),
    "craft": PublicCorpus(
        "CRAFT",
        'Cohen et al. (2017), "Coreference annotation and resolution in the Colorado Richly Annotated Full Text '
        '(CRAFT) corpus of biomedical journal articles"',
        "annotations CC BY 3.0; each article has its own .copyright file, and some allow only verbatim copies",
        "The published files, unchanged; articles/ids/ has the official split. These articles are left out, because "
        f"their .copyright file grants no licence: {' '.join(sorted(craft.UNLICENSED))}.",
        craft.HOME,
        craft.build,
    ),
    "gap": PublicCorpus(
        "GAP",
        'Webster, Recasens, Axelrod and Baldridge (2018), "Mind the GAP: A Balanced Corpus of Gendered Ambiguous '
        'Pronouns"',
        "Apache-2.0; the texts are from Wikipedia, CC BY-SA",
        "The published files, gzipped. Each snippet has one pronoun and two names marked, and nothing else.",
        benchmarks.GAP,
        benchmarks.build_gap,
    ),
    "winobias": PublicCorpus(
        "WinoBias",
        'Zhao, Wang, Yatskar, Ordonez and Chang (2018), "Gender Bias in Coreference Resolution: Evaluation and '
        'Debiasing Methods"',
        "MIT",
        "The archive has the published dev and test sentences, in brackets and as CoNLL-2012.",
        benchmarks.WINOBIAS,
        benchmarks.build_winobias,
    ),
    "winogender": PublicCorpus(
        "Winogender",
        'Rudinger, Naradowsky, Leonard and Van Durme (2018), "Gender Bias in Coreference Resolution"',
        "MIT",
        "The published files, gzipped. Test data: never train on it.",
        benchmarks.WINOGENDER,
        benchmarks.build_winogender,
    ),
    "ntrex": PublicCorpus(
        "NTREX-128, English, German and French",
        'Federmann, Kocmi and Xin (2022), "NTREX-128: News Test References for MT Evaluation of 128 Languages"',
        "CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0/",
        "The English of WMT's newstest2019 and two translations, unchanged, with a sentence on each line.",
        ntrex.HOME,
        ntrex.build,
    ),
    "contrapro": PublicCorpus(
        "ContraPro",
        'Müller, Rios, Voita and Sennrich (2018), "A Large-Scale Test Set for the Evaluation of Context-Aware Pronoun '
        'Translation in Neural Machine Translation"',
        "MIT; the sentences are from OpenSubtitles2018 (Lison, Tiedemann and Kouylekov 2018), which OPUS hands out "
        "without a formal licence, asking for a link to http://www.opensubtitles.org/",
        f"Test data: never train on it. The context files have {contrapro.CONTEXT} sentences for each candidate.",
        contrapro.HOME,
        contrapro.build,
    ),
    "contrapro-en-fr": PublicCorpus(
        "The large contrastive pronoun test set, English to French",
        'Lopes, Farajian, Bawden, Zhang and Martins (2020), "Document-level Neural MT: A Systematic Comparison"',
        "MIT; the sentences are from OpenSubtitles2018, which has no formal licence",
        "Test data: never train on it. The published files, gzipped.",
        contrastive.FRENCH,
        contrastive.build_french,
    ),
    "discevalmt-en-fr": PublicCorpus(
        "DiscEvalMT, English to French",
        'Bawden, Sennrich, Birch and Haddow (2018), "Evaluating Discourse Phenomena in Neural Machine Translation"',
        "CC BY-NC-SA 4.0 by its README, though its licence file has CC BY-SA 4.0",
        "Test data: never train on it. The published files, unchanged.",
        contrastive.DISCEVALMT,
        contrastive.build_discevalmt,
    ),
    "mt-geneval": PublicCorpus(
        "MT-GenEval's contextual part, English to German, French and Spanish",
        'Currey et al. (2022), "MT-GenEval: A Counterfactual and Contextual Dataset for Evaluating Gender Accuracy in '
        'Machine Translation"',
        "CC BY-SA 3.0; the texts are from Wikipedia",
        "The published files, gzipped.",
        contrastive.GENEVAL,
        contrastive.build_geneval,
    ),
    "ted": PublicCorpus(
        "The evaluation talks of IWSLT 2017, English and German",
        f'{_TED_CITE}; Maruf, Martins and Haffari (2019), "Selective Attention for Context-aware Neural Machine '
        'Translation"',
        _TED_LICENCE,
        f"test is the published one. dev has the first {parallel.TED_DEV_TALKS} talks of the published dev file, and "
        "train its others, on which other benchmarks test.",
        parallel.TED,
        parallel.build_ted,
    ),
    "ted-pronoun-passages": PublicCorpus(
        "Passages of TED talks around pronouns, English and German",
        f'{_TED_CITE}; Mąka, Semerci, Scholtes and Spanakis, "Analyzing the Attention Heads for Pronoun Disambiguation '
        'in Context-aware Machine Translation Models"',
        _TED_LICENCE,
        "Sentences that the rules of ctxpro picked, each after up to three others. Those that overlap are joined, and "
        "passages that share a long sentence with ted are left out.",
        parallel.PASSAGES,
        parallel.build_passages,
    ),
    "tatoeba": PublicCorpus(
        "Tatoeba, English and German",
        "the contributors of tatoeba.org; the selection is that of www.manythings.org/anki, of April 2018",
        "CC BY 2.0",
        "Unrelated sentences, from another project's copy. They are sorted by length, and an English one recurs with "
        "each of its translations.",
        parallel.TATOEBA,
        parallel.build_tatoeba,
    ),
    "chat-bcontrast": PublicCorpus(
        "BConTrasT",
        'Farajian, Lopes, Martins, Maruf and Haffari (2020), "Findings of the WMT 2020 Shared Task on Chat '
        'Translation"',
        "CC BY-SA 4.0",
        "The official split. Each turn is given from English to German, whoever spoke it.",
        parallel.BCONTRAST,
        parallel.build_bcontrast,
    ),
    "chat-wmt24": PublicCorpus(
        "The customer chats of WMT24, English and German",
        'Mohammed et al. (2024), "Findings of the WMT 2024 Shared Task on Chat Translation"',
        "CC BY-NC 4.0, for research only",
        "The official train and dev sets. Each turn is given from English to German, whoever wrote it.",
        parallel.WMT24_CHAT,
        parallel.build_wmt24_chat,
    ),
    "opensubtitles": PublicCorpus(
        "A held-out sample of OpenSubtitles 2016, English and German",
        'Scherrer, Tiedemann and Loáiciga (2019), "Analysing concatenation approaches to document-level NMT in two '
        'different domains"; http://www.opensubtitles.org/',
        "CC BY-NC-SA 4.0",
        "Four films, tokenised and truecased as published. We test on them, so never train or tune on them.",
        parallel.SUBTITLES,
        parallel.build_subtitles,
    ),
}
