"""Seats, lenses, rubrics and defaults, from YAML files."""

from loyal_critic.config.layers import Config, Defaults, built_in, load, roles, user_folder

__all__ = ["Config", "Defaults", "built_in", "load", "roles", "user_folder"]
