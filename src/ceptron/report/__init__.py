"""One offline HTML page about a model and some labelled rows."""
