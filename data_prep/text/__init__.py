"""From raw text to words and sentences: tokens, markup, turns and quotations."""
