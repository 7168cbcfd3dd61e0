"""People and candidate objects, followed through a shot and described. No object has a class."""
