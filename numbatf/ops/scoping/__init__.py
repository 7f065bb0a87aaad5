"""Variable scopes and initializers."""
