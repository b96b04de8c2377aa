"""What every other package needs: errors, notices, safe writes and the names of the units."""
