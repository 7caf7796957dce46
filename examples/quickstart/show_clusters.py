"""Print each text of `fairseq-coref resolve`'s JSON lines, and then its clusters, one a line."""

import json
import sys

for line in sys.stdin:
    document = json.loads(line)
    print(document["text"].strip())
    for cluster in document["char_clusters"]:
        print("  " + " = ".join(document["text"][start:end] for start, end in cluster))
