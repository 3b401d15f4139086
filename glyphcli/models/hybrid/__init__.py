"""The recommended model: a speller, then members that each give an opinion, then their blend."""
