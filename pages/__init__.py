"""One file for each page; `app.py` routes to them."""
