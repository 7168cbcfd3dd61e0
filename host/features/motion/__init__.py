"""The max filter's output, which is all that the default method keeps of a clip."""
