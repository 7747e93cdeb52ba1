"""Words, sentences, figures and dates in plain text. It knows nothing of documents or models."""
