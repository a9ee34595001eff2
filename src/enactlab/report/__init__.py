"""Figures, replays and the HTML page that holds them."""
