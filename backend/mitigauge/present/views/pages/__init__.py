"""One module for each view. `registry` lists them."""
