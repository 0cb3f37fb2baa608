"""Card templates and Croissant records."""
