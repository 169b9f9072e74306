"""What the long-document path costs: CoNLL F1 on LitBank dev, read whole and in small blocks."""

import argparse

from e2e_coref.long_text.segments import BLOCK_WORDS
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora.datasets import load_documents
from gapcoref.eval.metrics.cluster_scores import score_documents
from gapcoref.store.models import load_model

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="base")
parser.add_argument("--data", default="litbank:dev")
parser.add_argument("--blocks", type=int, nargs="+", default=[1000, 500], help="sizes in words")
arguments = parser.parse_args()

model, documents = load_model(arguments.model, cache=True), load_documents(arguments.data)
scheme = "litbank" if arguments.data.startswith("litbank") else "ontonotes"
for model.block_words in (BLOCK_WORDS, *arguments.blocks):
    found = (own.clusters(model.ranker.threshold_in(scheme)) for own in model.cluster(documents, scheme))
    f1 = score_documents(documents, list(map(Document.with_clusters, documents, found))).conll_f1
    print(f"{model.block_words:>5} words a block: {f1:.2f}")
