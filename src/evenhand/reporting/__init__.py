"""Parts of a result to pages, figures and tables."""
