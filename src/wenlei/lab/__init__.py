"""`wenlei lab`: the web workbench."""
