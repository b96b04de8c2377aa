"""Files to typed tables (format, then layout, then types), and predictions to files."""
