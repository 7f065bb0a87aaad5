"""From operations to a tape, one pass a module: prune, lower, share, fuse, emit."""
