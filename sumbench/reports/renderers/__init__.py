"""One module for each output format, except the HTML page."""
