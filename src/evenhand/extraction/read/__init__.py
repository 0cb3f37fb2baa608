"""Reports, image headers and review sheets: what `extract` reads."""
