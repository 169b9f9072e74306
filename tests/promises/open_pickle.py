"""Prints what a user can do with a pickled result. It is run in a new process, which has imported nothing."""

import json
import pickle
import sys
from pathlib import Path

path = Path(sys.argv[1])
if path.stem.endswith("scores"):
    import gapcoref
with path.open("rb") as file:
    thing = pickle.load(file)

import gapcoref  # noqa: E402

seen = {"json": thing.to_json(), "survives": pickle.loads(pickle.dumps(thing)) == thing}
if isinstance(thing, gapcoref.Resolution):
    seen |= {
        "json": thing.to_json(rewrite=True),
        "marked": str(thing),
        "words": thing.words,
        "fields": dict(thing.fields),
        "first": thing.cluster_at(0).main.text,
        "public": isinstance(thing.mention_at(0), gapcoref.Mention),
    }
elif isinstance(thing, gapcoref.Choice):
    seen |= {"best": thing.best.text, "public": isinstance(thing.best, gapcoref.Candidate)}
elif path.stem == "cluster-scores":
    fresh = gapcoref.score([[(0, 0), (1, 1)]], [[(0, 0), (1, 1)]])
    seen |= {"muc": thing.muc.f1, "public": type(thing) is type(fresh)}
elif path.stem == "gap-scores":
    fresh = gapcoref.score(path.parents[1] / "gap-key.tsv", path.parents[1] / "second.tsv")
    seen |= {"overall": thing.overall.f1, "public": type(thing) is type(fresh)}
else:
    seen |= {"public": isinstance(thing, gapcoref.Edit)}
sys.stdout.write(json.dumps(seen | {"tensorflow": "tensorflow" in sys.modules}))
