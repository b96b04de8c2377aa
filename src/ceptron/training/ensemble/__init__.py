"""The default model: a recipe of unlike members, cross-fitted and stacked."""
