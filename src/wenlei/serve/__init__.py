"""`wenlei serve`: a model behind HTTP."""
