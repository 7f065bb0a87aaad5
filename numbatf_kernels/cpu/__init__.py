"""The CPU's kernels. Each module's routines append steps to a tape."""
