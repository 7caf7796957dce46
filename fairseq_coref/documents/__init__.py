"""Documents, and the files that hold them. Imports neither torch nor fairseq."""

from fairseq_coref.documents.document import Document, Entity, Mention

__all__ = ["Document", "Entity", "Mention"]
