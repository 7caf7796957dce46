"""A local server in place of the corpora's homes, with small files in their published layouts."""

import io
import json
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fairseq_coref.api.download.contrapro import HOME, SUBTITLES
from fairseq_coref.api.download.corpora import GERDRACOR, GUM, LITBANK, LITBANK_FOLDS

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
    return files | {GERDRACOR.archive: zipped(dramas()), SUBTITLES: zipped(subtitles())}
