"""The kinds of member, one in each file. `protocol` says what a kind must do."""
