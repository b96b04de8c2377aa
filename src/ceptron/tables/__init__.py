"""From files and in-memory data to typed cells, under a schema that the model keeps."""
