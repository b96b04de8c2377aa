"""The member that is solved in closed form, which is also the linear baseline."""
