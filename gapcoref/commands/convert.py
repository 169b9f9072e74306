from pathlib import Path
from typing import Annotated

import typer


def convert(
    source: Annotated[
        str, typer.Argument(metavar="IN", help="A file, a folder, or a dataset such as ontogum:dev.")
    ],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The file to write: .conll, .conllu or .jsonl.")],
) -> None:
    """Convert between CoNLL, CoNLL-U and JSON lines.

    Words, sentences, speakers and clusters are kept; what OUT's format would change is refused.
    """
    from data_prep.corpora import load_documents
    from data_prep.progress import log
    from data_prep.writing import check_output, write_documents

    check_output(out, "documents")
    documents = load_documents(source)
    write_documents(out, documents)
    log.info("Wrote %s document%s to %s", f"{len(documents):,}", "s" * (len(documents) != 1), out)


def register(app: typer.Typer) -> None:
    app.command()(convert)
