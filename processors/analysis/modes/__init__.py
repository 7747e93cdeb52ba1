"""The modes that come with Citestream. `pyproject.toml` registers each as a plugin."""
