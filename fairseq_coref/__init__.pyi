from fairseq_coref.api.export.folders import export as export
from fairseq_coref.api.functions import read as read
from fairseq_coref.api.functions import score as score
from fairseq_coref.api.functions import translate as translate
from fairseq_coref.api.functions import write as write
from fairseq_coref.api.inputs import make_document as make_document
from fairseq_coref.api.resolver import Resolver as Resolver
from fairseq_coref.api.results import Result as Result
from fairseq_coref.api.translator import Translator as Translator
from fairseq_coref.documents import Document as Document
from fairseq_coref.errors import FormatError as FormatError
from fairseq_coref.errors import InputError as InputError

__version__: str
