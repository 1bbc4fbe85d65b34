"""Finds the nodes and materials that a game's own code looks up.

`files` lists a project's scripts, and `scripts` holds them for a run. `mentions` tells cheaply which of them could be
about an asset. Only those are parsed, by `languages` and `markup`, into the patterns of `lookups`, and `uses` matches
these with the asset's names. `positions` adds what is reached without a name. In doubt a node is kept: an extra draw is
cheap, and a broken game is not.
"""
