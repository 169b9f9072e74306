"""The span-ranking model: encoder, layers, decoding, training and checkpoints.

Conventions: span ends are inclusive, and column 0 of every antecedent score is the dummy antecedent.
Shape comments use these names:

    N words    W widths    K kept spans    C candidate antecedents    P pronouns    Q queried pairs
    B band of words around a pronoun    H attention heads of all layers    L layers    D any vector
"""

import os

# Both are read when TensorFlow is first imported.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
