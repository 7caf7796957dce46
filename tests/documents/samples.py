"""Small documents in each format, and short ways to read and write them."""

import gc

import udapi

from fairseq_coref.documents import Document, Entity, Mention, ReadOptions, read_documents, write_documents

CONLL = """\
#begin document (bc/talk/00/talk_0001); part 002
bc/talk/00/talk_0001	2	0	Zoë	NNP	(TOP(S(NP*)	-	-	-	Ann	(PERSON)	(4)
bc/talk/00/talk_0001	2	1	sold	VBD	(VP*	sell	01	-	Ann	*	-
bc/talk/00/talk_0001	2	2	her	PRP$	(NP*	-	-	-	Ann	*	(7|(4)
bc/talk/00/talk_0001	2	3	café	NN	*))))	-	-	-	Ann	*	7)

bc/talk/00/talk_0001	2	0	Sell	VB	(TOP(VP*	sell	01	-	Bo	*	-
bc/talk/00/talk_0001	2	1	it	PRP	(NP*)))	-	-	-	Bo	*	(7)

#end document
"""

CONLLU = """\
# newdoc id = cuento
# global.Entity = eid-etype-head-other
# meta::genre = fiction
# sent_id = s1
# speaker = Inés
# text = Llegó y véalo
0.1	_	_	PRON	_	_	_	_	1:nsubj	Entity=(e1-person-1)
1	Llegó	llegar	VERB	_	_	0	root	0:root	_
2	y	y	CCONJ	_	_	3	cc	3:cc	_
3-4	véalo	_	_	_	_	_	_	_	_
3	vea	ver	VERB	_	_	1	conj	1:conj	_
4	lo	él	PRON	_	_	3	obj	3:obj	Bridge=e1<e4|Entity=(e4-animal-1)|Gloss=it

# sent_id = s2
# text = Un perro le ladró, enorme
1	Un	uno	DET	_	_	2	det	2:det	Entity=(e4[1/2]-animal-2
2	perro	perro	NOUN	_	_	4	nsubj	4:nsubj	Entity=e4[1/2])
3	le	él	PRON	_	_	4	iobj	4:iobj	Entity=(e1-person-1-case:dat)
4	ladró	ladrar	VERB	_	_	0	root	0:root	SpaceAfter=No
5	,	,	PUNCT	_	_	6	punct	6:punct	_
6	enorme	enorme	ADJ	_	_	2	amod	2:amod	Entity=(e4[2/2]-animal-2)

"""

JSONL = (
    '{"doc_key": "sale", "sentences": [["Zoë", "sold", "her", "café"], ["Sell", "it"]], '
    '"speakers": [["Ann", "Ann", "Ann", "Ann"], ["Bo", "Bo"]], "clusters": [[[0, 0], [2, 2]], [[2, 3], [5, 5]]], '
    '"url": {"page": 3}}\n'
)

SAMPLES = {"conll": CONLL, "conllu": CONLLU, "jsonl": JSONL}


def read(folder, content, name="input", **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_documents(path, ReadOptions(**options)))


def write(folder, documents, format):
    path = folder / f"output.{format}"
    write_documents(documents, path)
    return path.read_bytes().decode()


def entities(*clusters):
    return [Entity(sorted(Mention.span(*span) for span in cluster)) for cluster in clusters]


def sentence(text, *clusters, name="doc"):
    return Document(name, text.split(), [0], entities(*clusters))


def clusters(document):
    """Each entity's mentions as (first word, last word), in an order that no format changes."""
    return sorted([(each.first_word, each.last_word) for each in entity.mentions] for entity in document.entities)


def udapi_mentions(path):
    """Each entity's mentions as udapi reads them, with their words and their head."""
    gc.freeze()  # udapi collects garbage after each file, which takes long once torch is loaded
    try:
        found = udapi.Document(str(path)).coref_entities
    finally:
        gc.unfreeze()
    return sorted(
        sorted((" ".join(word.form for word in mention.words), mention.head.form) for mention in entity.mentions)
        for entity in found
    )
