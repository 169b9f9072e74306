"""One module a file format. `data_prep.reading` and `data_prep.writing` choose between them."""
