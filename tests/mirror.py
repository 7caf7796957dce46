"""A local server in place of the corpora's homes, with small files in their published layouts."""

import io
import json
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

from fairseq_coref.tools.download import contrastive, corpora, craft, ntrex, parallel, tne
from fairseq_coref.tools.download.benchmarks import GAP, WINOBIAS, WINOGENDER
from fairseq_coref.tools.download.contrapro import HOME, SUBTITLES
from fairseq_coref.tools.download.corpora import GERDRACOR, GUM, LITBANK, LITBANK_FOLDS

FILM = ["The lamp fell.", "It broke.", "Look.", "A dog.", "So big!", "It barks."]
FILM_DE = ["Die Lampe fiel.", "Sie zerbrach.", "Schau.", "Ein Hund.", "So groß!", "Er bellt."]


@contextmanager
def serve(files):
    """Yields the mirror's address. `files` maps a URL to its bytes, or to a function that answers the request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files.get(f"https:/{self.path}")
            if content is None:
                self.send_error(404)
            elif callable(content):
                content(self)
            else:
                self.answer(content)

        def answer(self, content, missing_bytes=0):
            self.send_response(200)
            self.send_header("Content-Length", str(len(content) + missing_bytes))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def conll(name, last="(1)", newline="\n"):
    rows = [("Ana", "(1)"), ("said", "-"), ("she", "(1)"), ("saw", "-"), ("her", last)]
    lines = [f"{name}\t0\t{number}\t{word}" + "\t-" * 8 + f"\t{mark}" for number, (word, mark) in enumerate(rows)]
    return newline.join([f"#begin document ({name}); part 0", *lines, "", "#end document"]).encode()


def conllu(name):
    rows = [("Ana", "Entity=(1)"), ("said", "_"), ("she", "Entity=(1)"), ("left", "_")]
    lines = [f"{number}\t{word}\t_\t_\t_\t_\t0\t_\t_\t{misc}" for number, (word, misc) in enumerate(rows, 1)]
    return "\n".join([f"# newdoc id = {name}", "# global.Entity = GRP", *lines, ""]).encode()


def dramas():
    members = {"top/LICENSE": "CC0", "top/tei/part/A_Act1.part.xml": "<TEI/>"}
    for play in "ABCDEFGHIJK":
        for part in (f"{play}_Act1", f"{play}_Act1_Scene1", f"{play}_Act1_Scene2"):
            for layout in ("Dirndl", "CoNLL2012"):
                content = conll(part, "7)" if play == "B" else "(1)", "\r\n")
                members[f"top/conll/part/{part}.part.xml.x1.0.{layout}.conll"] = content
    return members


def subtitles(english=FILM):
    """Another film interrupts ours."""
    rows = [("1999/12/34", *pair) for pair in zip(english, FILM_DE, strict=False)]
    rows.insert(3, ("2001/56/78", "Cut.", "Schnitt."))
    columns = {
        "ids": [f"de/{film}.xml.gz\ten/1999/12/99.xml.gz\t1\t1" for film, _, _ in rows],
        "en": [row[1] for row in rows],
        "de": [row[2] for row in rows],
    }
    return {f"OpenSubtitles.de-en.{suffix}": "\n".join(lines) + "\n" for suffix, lines in columns.items()}


def tne_page(hit_id, text, nps, coref):
    values = {"IDX": 0, "HIT_ID": hit_id, "text": text, "nps": nps, "coref": coref, "bridges": []}
    script = "".join(f"\tvar {name} = {value!r};\n" for name, value in values.items())
    return f'<html>\n<head>\n\t<script type="text/javascript">\n{script}\t</script>\n</head>\n</html>'


def tne_pages():
    text = {"raw_text": "Zoë's plan; she left", "subtitles": [], "paragraphs": [{"start_index": 12}]}
    nps = [{"start_index": 0, "end_index": 3, "id": 0}, {"start_index": 12, "end_index": 15, "id": 1}]
    pages = {
        f"top/data_interface/{split}/{number}.html": tne_page(number, text, nps, [{"id": 0, "members": [0, 1]}])
        for split, number in [("train", 10), ("train", 9), ("dev", 3), ("test", 4)]
    }
    return pages | {"top/LICENSE": "MIT", "top/data_interface/dev/styles.css": ""}


def craft_files():
    """The second article is one without a licence, and its files are not served."""
    annotation = (
        '<knowtator-project><document><annotation id="a"><span start="0" end="4"/></annotation>'
        '<annotation id="b"><span start="10" end="14"/></annotation><graph-space>'
        '<vertex id="v" annotation="a"/><vertex id="w" annotation="b"/>'
        '<triple subject="v" object="v" property="Coreferring strings"/>'
        '<triple subject="v" object="w" property="Coreferring strings"/></graph-space></document></knowtator-project>'
    )
    files = {f"articles/ids/craft-{name}.txt": "101\n11597317\n" for name in ("pmids", "ids-train")}
    files |= {
        f"articles/ids/{name}.txt": "" for name in ("README", "craft-idmappings", "craft-ids-dev", "craft-ids-test")
    }
    files |= {
        "LICENSE.txt": "CC BY 3.0",
        "articles/txt/101.txt": "Mice ran; they hid.",
        "articles/txt/101.copyright": "CC BY",
        "coreference-annotation/knowtator-2/101.xml": annotation,
        "structural-annotation/dependency/conllu/101.conllu": "1\tMice\t_\t_\t_\t_\t0\troot\t_\t_\n",
    }
    return {craft.HOME.file(name): content.encode() for name, content in files.items()}


def benchmarks():
    files = {home.file("LICENSE"): "Licence" for home in (GAP, WINOBIAS, WINOGENDER)}
    for split in ("development", "validation", "test"):
        files[GAP.file(f"gap-{split}.tsv")] = (
            "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\tURL\n"
            f"{split}-1\tBo met Ole, and he left.\the\t16\tBo\t0\tTRUE\tOle\t7\tFALSE\thttp://a.org\n"
        )
    for split, number, side in product(("dev", "test"), (1, 2), ("pro", "anti")):
        data = WINOBIAS.file("WinoBias/wino/data")
        name = f"nw/{split}_type{number}/{'not_' * (side == 'anti')}stereotype//0"
        files[f"{data}/{side}_stereotyped_type{number}.txt.{split}"] = "1 [The cook] left as [he] won.\n"
        files[f"{data}/conll_format/{split}_type{number}_{side}_stereotype.v4_auto_conll"] = conll(name).decode()
    tables = {
        "all_sentences": "sentid\tsentence\ncook.guest.0.male.txt\tThe cook told the guest that he won.\n",
        "occupations-stats": "occupation\tbergsma_pct_female\tbls_pct_female\tbls_year\ncook\t1\t2\t2015\n",
        "templates": "occupation(0)\tother-participant(1)\tanswer\tsentence\ncook\tguest\t0\tThe $OCCUPATION won.\n",
    }
    files |= {WINOGENDER.file(f"data/{name}.tsv"): content for name, content in tables.items()}
    return {url: content.encode() for url, content in files.items()}


def cross_lingual_files():
    """The Potsdam corpus's files have no names, and no newline at their end."""
    rows = [("Die", "(0"), ("alte", "0"), ("Frau", "0)"), ("sagt", "_"), ("sie", "(0)")]
    lines = [f"{number}\t{word}" + "\t_" * 12 + f"\t{mark}" for number, (word, mark) in enumerate(rows, 1)]
    commentary = "\n".join(["#begin document (__); __", *lines, "", "#end document"])
    members = {f"top/coreference-conll/maz-{number:03}.conll": commentary for number in range(176)}
    files = {corpora.POTSDAM.archive: zipped(members | {"top/README.md": "CC BY-NC-SA", "top/rst/maz-000.rs3": ""})}
    for name, place in corpora.COREFUD_FOLDERS.items():
        documents = b"\n".join(conllu(f"{name}_{number}") for number in range(10))
        files[corpora.COREFUD_COPY.file(f"{place}/{name}-corefud-dev.conllu")] = documents
        files[corpora.COREFUD_COPY.file(f"{place}/README.md")] = b"CC BY"
    for split in ("dev", "test"):
        record = {"doc_key": split, "sentences": [["Anne", "dit", "qu'", "elle"]], "clusters": [[[0, 0], [3, 3]]]}
        place = f"democrat_dem1921/dem1921_sg_cut2000.{split}.jsonlines"
        files[corpora.DEMOCRAT.file(place)] = json.dumps(record).encode()
    files[corpora.DEMOCRAT.file("democrat_dem1921/README.md")] = b"CC BY-SA"
    for name, published_name in ntrex.FILES.items():
        files[ntrex.HOME.file(published_name)] = "".join(f"{name} {number}\r\n" for number in range(310)).encode()
    return files | {ntrex.HOME.file("README.md"): b"CC BY-SA"}


def ted_files(split, talks):
    """Each talk follows a mark, and lines end in spaces."""
    return {
        parallel.TED.file(f"data/IWSLT2017/concatenated_en2de_{split}_{language}.txt"): "".join(
            "<d>\n" + "".join(f"{pair[side]}  \n" for pair in talk) for talk in talks
        )
        for side, language in enumerate(("en", "de"))
    }


def passage_files(windows):
    """A window is three pairs of context, and the pair that was picked."""
    parts = {"ctx3/ctxpro.context": slice(3), "ctx1/ctxpro.text": slice(3, 4)}
    return {
        parallel.PASSAGES.file(f"data/ctxpro_iwslt2017ende/{name}.{language}"): "".join(
            f"{pair[side]}\n" for window in windows for pair in window[part]
        )
        for (name, part), (side, language) in product(parts.items(), enumerate(("en", "de")))
    }


def parallel_files():
    film = list(zip(FILM, FILM_DE, strict=True))
    long = ("This one sentence stands in a talk and in a passage.", "Dieser Satz steht in beiden.")
    files = ted_files("dev", [film[:2]] * 8 + [film[2:]]) | ted_files("test", [film[:1], [long, film[1]]])
    files |= passage_files([[("", ""), *film[:3]], film[1:5], [*film[:3], long], film[2:]])
    for language, lines in {"en": FILM, "de": FILM_DE}.items():
        files[parallel.SUBTITLES.file(f"dev/ost-small.tok.{language}")] = "\n".join([*lines[:2], "", *lines[2:], ""])
    turns = [
        {"utteranceID": 0, "speaker": "customer", "source": FILM_DE[0], "target": FILM[0]},
        {"utteranceID": 1, "speaker": "agent", "source": FILM[1], "target": FILM_DE[1]},
    ]
    for name in ("train", "dev", "test1_corpus-with_gold_references"):
        files[parallel.BCONTRAST.file(f"{name}.json")] = json.dumps({"dlg-a": turns, "dlg-b": turns[1:]})
    for split in ("train", "valid"):
        files[parallel.WMT24_CHAT.file(f"{split}/en-de.csv")] = (
            "source_language,target_language,source,reference,doc_id,client_id,sender\n"
            'de,en,Die Lampe fiel.,"The lamp\nfell.",a,c,customer\nen,de,It broke.,Sie zerbrach.,a,c,agent\n'
            "en,de,Oh.,,b,c,agent\nen,de,It broke.,Sie zerbrach.,b,c,agent\n"
        )
    sentences = "".join(f"{english}\t{german}\r\n" for english, german in film)
    archive = {parallel.TATOEBA.file("deu-eng.zip"): zipped({"_about.txt": "CC BY", "deu.txt": sentences})}
    return {url: content.encode() for url, content in files.items()} | archive


def contrastive_files():
    files = {contrastive.FRENCH.file("LICENSE"): "MIT", contrastive.GENEVAL.file("LICENSE"): "CC BY-SA"}
    french = {
        "current.src": ["It broke."] * 2,
        "current.trg": ["Il dit qu'elle casse.", "Il dit qu'il casse."],
        "c1.context.src": ["The lamp fell."] * 2,
        "c1.context.trg": ["La lampe tomba."] * 2,
        "c3.context.src": ["", "Look.", "The lamp fell."] * 2,
        "c3.context.trg": ["", "Regarde.", "La lampe tomba."] * 2,
    }
    for name, lines in french.items():
        files[contrastive.FRENCH.file(f"OpenSubs/extracted/OpenSubs.{name}")] = "\n".join([*lines, ""])
    target = {"correct": ["La lampe tomba.", "Elle casse."], "incorrect": ["La lampe tomba.", "Il casse."]}
    for name in ("anaphora.json", "lexical-choice.json"):
        files[contrastive.DISCEVALMT.file(f"test-sets/{name}")] = json.dumps({"1": {"src": FILM[:2], "trg": [target]}})
    for name in map(".".join, product(("anaphora", "lexical_choice"), ("current", "prev"), ("en", "fr"))):
        files[contrastive.DISCEVALMT.file(f"test-sets/{name}")] = "a\na\n"
    files[contrastive.DISCEVALMT.file("README.md")] = "CC BY-NC-SA"
    lines = {"2to1": "She came. <sep> The cook won.", "original": "Die Köchin gewann.", "flipped": "Der Koch gewann."}
    for split, language, kind in product(("dev", "test"), ("de", "fr", "es"), lines):
        name = f"geneval-context-wikiprofessions-{kind}-{split}.en_{language}.{'en' if kind == '2to1' else language}"
        files[contrastive.GENEVAL.file(f"data/context/{name}")] = f"{lines[kind]}\n"
    return {url: content.encode() for url, content in files.items()}


def published():
    splits = {"dev": ["GUM_bio_d"], "test": ["GUM_news_t"], "test2": ["GENTLE_poetry_x"]}
    splits["train"] = ["GUM_bio_a", "GUM_reddit_r", "GUM_news_b"]
    listing = "".join(f"\n## {split}\n\n" + "".join(f"  * {n}\n" for n in names) for split, names in splits.items())
    files = {GUM.file("splits.md"): f"# Splits\n{listing}".encode(), GUM.file("LICENSE.txt"): b"GUM's licence"}
    for name in ("GUM_bio_a", "GUM_news_b", "GUM_bio_d", "GUM_news_t"):
        files |= {GUM.file(f"{layer}/{name}.conllu"): conllu(name) for layer in ("dep", "coref/ontogum/conllu")}

    books = [f"{number}_book_brat" for number in range(10)]
    files |= {LITBANK.file(f"coref/conll/{book}.conll"): conll(book) for book in books}
    files[LITBANK.file("README.md")] = b"CC BY 4.0"
    for fold in range(10):
        order = books[fold:] + books[:fold]
        for split, names in {"test": order[:1], "dev": order[1:2], "train": order[2:]}.items():
            url = LITBANK_FOLDS.file(f"data/litbank_tenfold_splits/{fold}/{split}.ids")
            files[url] = "".join(f"{name}.tsv\n" for name in names).encode()

    records = [
        {"document id": "1999_12_34.de", "segment id": line, "src segment": FILM[line - 1], "src pronoun": "It"}
        | {"ref segment": FILM_DE[line - 1], "ref pronoun": FILM_DE[line - 1].split()[0]}
        | {"errors": [{"contrastive": f"Es {FILM_DE[line - 1].split()[1]}"}]}
        for line in (6, 2)
    ]
    files |= {HOME.file("contrapro.json"): json.dumps(records).encode(), HOME.file("LICENSE"): b"MIT"}
    files |= benchmarks() | craft_files() | cross_lingual_files() | {tne.HOME.archive: zipped(tne_pages())}
    files |= parallel_files() | contrastive_files()
    return files | {GERDRACOR.archive: zipped(dramas()), SUBTITLES: zipped(subtitles())}
