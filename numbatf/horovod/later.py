"""The names of Horovod that load on first use."""

from numbatf.horovod.hooks import BroadcastGlobalVariablesHook
