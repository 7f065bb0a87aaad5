# Written by `python -m tools.stubs`.
def learned_unigram_candidate_sampler(true_classes, num_true, num_sampled, unique, range_max, seed=None, name=None):
    """Classes drawn as often as they have been true, and how often they and the true ones are expected to be drawn."""
def log_uniform_candidate_sampler(true_classes, num_true, num_sampled, unique, range_max, seed=None, name=None):
    """Classes drawn by Zipf's law, and how often they and the true ones are expected to be drawn."""
def uniform_candidate_sampler(true_classes, num_true, num_sampled, unique, range_max, seed=None, name=None):
    """Classes that are equally likely, and how often they and the true ones are expected to be drawn."""
