"""Files other than tables: atomic writing, model files and HTML pages."""
