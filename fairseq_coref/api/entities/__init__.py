"""Who and what a text is about: a row for each entity. Needs no torch."""

from fairseq_coref.api.entities.rows import EntityRow, list_entities
from fairseq_coref.api.entities.tables import FORMATS

__all__ = ["FORMATS", "EntityRow", "list_entities"]
