"""The main job in a browser. Its controls are the commands' flags, and it makes their calls."""
