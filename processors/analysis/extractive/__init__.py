"""Analysis with no language model: it states only what it quotes."""
