"""How often the rule for heads, and the head attention of `base`, pick the head in OntoGUM's gold trees."""

from collections import Counter

from gapcoref.data_prep.corpora import load_documents
from gapcoref.data_prep.heads import head_of, predict_head
from gapcoref.store.models import load_model

if __name__ == "__main__":
    documents, right = load_documents("ontogum:dev"), Counter[str]()
    analyses = load_model("base", precision="int8").analyse_given(documents, "ontonotes")
    for document, (decoded, scores, *_) in zip(documents, analyses, strict=True):
        for span in (span for span in decoded.confidence if span[0] < span[1]):
            head = head_of(span, document)
            right["mentions"] += 1
            right["rule"] += predict_head(document, span) == head
            if scores and span in scores.index_of:
                right["attention"] += (
                    span[0] + int(scores.head_weights[scores.index_of[span]].argmax()) == head
                )
    total = right.pop("mentions")
    for name, count in right.items():
        print(f"{name}: {count / total:.1%} of {total:,} mentions of several words")
