"""From a model to hardware: building a bitstream, and holding it to the golden model."""
