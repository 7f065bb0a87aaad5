"""Session, and the plans that it keeps."""
