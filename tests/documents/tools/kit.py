"""Files as the annotation tools save them, and short ways to look at what was read."""

import json

from fairseq_coref.documents import ReadOptions, read_documents

CHAINS = "#T_CH=de.tudarmstadt.ukp.dkpro.core.api.coref.type.CoreferenceLink|referenceRelation|referenceType"


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def load(path, **options):
    return list(read_documents(path, ReadOptions(**{"language": "en"} | options)))


def spelled(document):
    """Each entity's mentions as their words, with ∅ for a zero and … for a gap."""
    words = ["∅" if index in document.empty_words else word for index, word in enumerate(document.words)]
    return [
        [" … ".join(" ".join(words[first : last + 1]) for first, last in each.word_ranges) for each in entity.mentions]
        for entity in document.entities
    ]


def tsv(layers, body, version="3.3"):
    """In the rows of `body`, a space stands for a tab."""
    lines = [line if line[:1] in ("#", "") else line.replace(" ", "\t") + "\t" for line in body.strip().split("\n")]
    return "\n".join([f"#FORMAT=WebAnno TSV {version}", *layers, "", "", *lines, ""])


def chained(name, links=True):
    """`NAME saw herself`, with or without the link."""
    second = "*->1-2 *[1]" if links else "*->2-1 *[2]"
    return tsv(
        [CHAINS], f"#Text={name} saw herself\n1-1 0-3 {name} *->1-1 *[1]\n1-2 4-7 saw _ _\n1-3 8-15 herself {second}"
    )


def region(id, start, end, text, label="Mention"):
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"id": id, "from_name": "label", "to_name": "text", "type": "labels", "origin": "manual", "value": value}


def relation(source, target, *labels):
    ends = {"from_id": source, "to_id": target, "type": "relation", "direction": "right"}
    return ends | ({"labels": labels} if labels else {})


def annotation(results, user=1, **more):
    return {"id": 9, "completed_by": user, "result": results, "was_cancelled": False, "ground_truth": False, **more}


def task(id, annotations, text="Mia saw herself", **data):
    stamp = "2026-01-05T10:00:00Z"
    return {
        "id": id,
        "annotations": annotations,
        "predictions": [4],
        "data": {"text": text, **data},
        "updated_at": stamp,
    }


def export(folder, *tasks):
    return fill(folder, {"export.json": json.dumps(tasks)}) / "export.json"
