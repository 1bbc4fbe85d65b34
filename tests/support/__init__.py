"""What the tests share. Only bake.py and command.py touch meshbake."""
