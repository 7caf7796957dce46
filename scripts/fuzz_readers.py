"""Fuzz the readers: any bytes must give documents or a format error, and documents must survive every writer.

    pip install atheris
    python scripts/fuzz_readers.py SCRATCH_FOLDER -max_total_time=180

Put a few small corpus files in the folder to start from; libFuzzer adds the inputs that it finds. Further arguments are
libFuzzer's. A failing input is saved as crash-* in the working folder, and naming it in place of the folder replays it.
"""

import logging
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fairseq_coref.documents"]):
    from fairseq_coref.documents import Document, ReadOptions, document_from_text, read_documents, write_documents
    from fairseq_coref.documents.formats.detection import CORPUS_FORMATS
    from fairseq_coref.errors import FormatError


def check(data: bytes, folder: Path) -> None:
    source, copy = folder / "input", folder / "output"
    source.write_bytes(data)
    options = ReadOptions(language="en", accept_raw_text=len(data) % 2 == 0, skip_faulty_brackets=len(data) % 5 < 3)
    try:
        documents = list(read_documents(source, options))
    except FormatError:
        return
    for document in documents:
        check_document(document)
    format = list(CORPUS_FORMATS)[len(data) % len(CORPUS_FORMATS)]
    for version in [documents, [each.with_entities(list(each.entities)) for each in documents]]:
        write_documents(version, copy, format)
        again = list(read_documents(copy))
        assert list(map(count_words, again)) == list(map(count_words, documents))


def check_document(document: Document) -> None:
    assert all(document.sentences) and sum(map(len, document.sentences)) == len(document.words)
    assert document.speakers is None or len(document.speakers) == len(document.words)
    for entity in document.entities:
        assert entity.mentions
        for mention in entity.mentions:
            assert 0 <= mention.first_word <= mention.last_word < len(document.words)
            assert document.head_of(mention) in mention.word_indices


def count_words(document: Document) -> int:
    return len(document.words) - len(document.empty_words)


def main() -> None:
    logging.disable()
    document_from_text("Load spaCy before the clock starts.", language="en")
    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup(sys.argv, lambda data: check(data, Path(folder)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
