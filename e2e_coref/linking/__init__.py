"""From the ranker's scores to entities, under what names, pronouns and speakers allow."""
