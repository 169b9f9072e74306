"""Each file format has a module here. `data_prep.reading` and `data_prep.writing` choose between them."""
