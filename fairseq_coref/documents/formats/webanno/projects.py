"""An unpacked export of an INCEpTION project, which has each document once for each person who opened it.

annotation/story.txt/INITIAL_CAS.tsv      as it was imported
annotation/story.txt/anna.tsv
curation/story.txt/CURATION_USER.tsv
source/story.txt
exportedproject.json                      tells who has finished what
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_coref.documents.formats.standoff.annotators import CURATED, UndecidedError, choose_annotator, nothing_by
from fairseq_coref.documents.json_values import read_json
from fairseq_coref.errors import InputError

_IMPORTED, _CURATOR = "INITIAL_CAS", "CURATION_USER"
_DESCRIPTION = "exportedproject*.json"


class Version(NamedTuple):
    project: Path
    document: str  # the name of the file that was imported
    annotator: str


class Selection(NamedTuple):
    chosen: list[Path]  # one version of each document
    others: list[Path]  # the files that are no part of a project
    doubts: list[str]


def version_at(path: Path) -> Version | None:
    """What a file is, if it lies where a project has its annotation."""
    path = _absolute(path)
    if path.suffix != ".tsv" or len(path.parents) < 3:
        return None
    folder, project = path.parent, path.parents[2]
    is_in_place = folder.parent.name in ("annotation", "curation") and (
        folder.suffix or any(project.glob(_DESCRIPTION))
    )
    if is_in_place or path.stem == _CURATOR or (folder / f"{_IMPORTED}.tsv").exists():
        return Version(project, folder.name, CURATED if path.stem == _CURATOR else path.stem)
    return None


def select_versions(files: Sequence[Path], wanted: Sequence[str]) -> Selection:
    """Of the files under a folder. `wanted` are annotators, in the order of preference."""
    projects: dict[Path, dict[str, dict[str, Path]]] = defaultdict(lambda: defaultdict(dict))
    unversioned = []
    for file in files:
        if version := version_at(file):
            projects[version.project][version.document][version.annotator] = file
        else:
            unversioned.append(file)
    descriptions = {_absolute(file).parent: file for file in unversioned if file.match(_DESCRIPTION)}
    if bare := next((file for project, file in descriptions.items() if project not in projects), None):
        cause = "is an INCEpTION project without annotation in WebAnno TSV 3; export it with that as secondary format"
        raise InputError(f"{bare.parent}: {cause}")
    ours = {*descriptions, *(project / "source" for project in projects)}
    selection = Selection([], [file for file in unversioned if not (ours and ours & {*_absolute(file).parents})], [])
    for project, documents in projects.items():
        _select(documents, _unfinished(project), wanted, selection)
    return selection


def _select(
    documents: dict[str, dict[str, Path]], unfinished: set[tuple[str, str]], wanted: Sequence[str], into: Selection
) -> None:
    left_out, in_progress = [], []
    for document, versions in documents.items():
        annotators = versions.keys() - {_IMPORTED}
        finished = {name for name in annotators if (document, name) not in unfinished}
        try:
            annotator = choose_annotator(versions if wanted else finished or annotators, wanted)
        except UndecidedError as error:
            raise InputError(f"{versions[min(annotators)].parent}: {error}") from None
        if annotator is None:
            left_out.append(document)
        else:
            into.chosen.append(versions[annotator])
            in_progress += [document] * ((document, annotator) in unfinished)
    if len(left_out) == len(documents):
        everyone = {name for versions in documents.values() for name in versions}
        folder = next(iter(documents[left_out[0]].values())).parent.parent
        raise InputError(f"{folder}: {nothing_by(wanted, everyone)}")
    by = " by " + " or ".join(wanted) if wanted else ""
    for names, doubt in [(left_out, f"left out for lack of annotation{by}"), (in_progress, "not marked as finished")]:
        if names:
            into.doubts.append(
                f"documents {doubt}: {len(names):,} ({', '.join(names[:5])}{', ...' * (len(names) > 5)})"
            )


def _unfinished(project: Path) -> set[tuple[str, str]]:
    """Documents with their annotators. Opening one is enough to get a copy of it."""
    if not (path := next(project.glob(_DESCRIPTION), None)):
        return set()
    description = read_json(path)

    def unfinished(field: str, finished: str) -> list[dict[str, Any]]:
        entries = description[field] if isinstance(description.get(field), list) else []
        return [each for each in entries if isinstance(each, dict) and each.get("state", finished) != finished]

    annotated = {
        (str(each.get("name")), str(each.get("user"))) for each in unfinished("annotation_documents", "FINISHED")
    }
    return annotated | {
        (str(each.get("name")), CURATED) for each in unfinished("source_documents", "CURATION_FINISHED")
    }


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own place
