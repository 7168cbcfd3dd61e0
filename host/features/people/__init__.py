"""People, found by a pretrained detector, and the feature maps that it computes on the way."""
