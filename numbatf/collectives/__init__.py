"""What the ranks of an MPI job compute together. Horovod and MultiWorkerMirroredStrategy use it."""
