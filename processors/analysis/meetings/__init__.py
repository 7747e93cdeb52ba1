"""Meeting notes: what each utterance does, and what stands when the talk is over."""
