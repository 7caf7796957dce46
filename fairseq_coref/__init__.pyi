from .api.entities import list_entities as list_entities
from .api.export.folders import export as export
from .api.functions import read as read
from .api.functions import score as score
from .api.functions import translate as translate
from .api.functions import write as write
from .api.inputs import make_document as make_document
from .api.resolver import Resolver as Resolver
from .api.results import Result as Result
from .api.translator import Translator as Translator
from .documents import Document as Document
from .documents.joining import join_documents as join_documents
from .errors import FormatError as FormatError
from .errors import InputError as InputError

__version__: str
