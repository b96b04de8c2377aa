"""What every package needs: errors, checks, limits, safe writes, activations and losses."""
