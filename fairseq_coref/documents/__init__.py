"""Documents, and the files that hold them. Imports neither torch nor fairseq."""

from fairseq_coref.documents.builder import ReadOptions
from fairseq_coref.documents.document import Document, Entity, Mention
from fairseq_coref.documents.folders import find_split
from fairseq_coref.documents.lines import read_lines
from fairseq_coref.documents.names import comparable_name
from fairseq_coref.documents.reading import read_documents
from fairseq_coref.documents.text import document_from_text
from fairseq_coref.documents.writing import write_documents

__all__ = [
    "Document",
    "Entity",
    "Mention",
    "ReadOptions",
    "comparable_name",
    "document_from_text",
    "find_split",
    "read_documents",
    "read_lines",
    "write_documents",
]
