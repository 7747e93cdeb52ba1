"""Analysis with a language model: prompts, checkpointed calls and repair."""
